package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.testkit.Handling;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.TopicPartition;

/** How each of one member's spells as the owner of a partition came to an end. */
final class Tenures {

    private record End(Set<TopicPartition> partitions, long at, Excuse excuse) {}

    private final List<End> ends = new CopyOnWriteArrayList<>();

    void end(Collection<TopicPartition> partitions, Excuse excuse) {
        ends.add(new End(Set.copyOf(partitions), System.nanoTime(), excuse));
    }

    /** Returns the excuse, if any, of the spell in which this work was done. */
    Excuse excuseFor(Handling handling) {
        return ends.stream()
                .filter(end -> end.at() > handling.start()
                        && end.partitions().contains(handling.record().partition()))
                .map(End::excuse)
                .findFirst()
                .orElse(Excuse.NONE);
    }
}
