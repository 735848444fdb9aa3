package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Puts a partition that was sought back first in the next batch. A batch that succeeds resets Spring's count of
 * attempts, so a poison record would be retried for ever if held records of other partitions went out in between.
 */
final class RetryOrder {

    /** Several fetches. After that the record may be gone from the broker, and the others go on. */
    private static final long LONGEST_WAIT = Duration.ofSeconds(2).toNanos();

    /** In the order of the seeks: an error handler seeks the failed record's partition first. */
    private final Set<TopicPartition> sought = new LinkedHashSet<>();

    private @Nullable Long waitingSince;

    void soughtBack(TopicPartition partition) {
        sought.add(partition);
    }

    void forget(Collection<TopicPartition> partitions) {
        partitions.forEach(sought::remove);
    }

    /** Returns how much longer held records must wait for the first sought partition to be fetched again. */
    Duration timeToWait(HeldRecords<?, ?> held, Set<TopicPartition> paused, Ticker ticker) {
        TopicPartition first = sought.isEmpty() ? null : sought.iterator().next();
        if (first == null || paused.contains(first) || held.of(first) != null) {
            waitingSince = null;
            return Duration.ZERO;
        }
        long now = ticker.nanos();
        waitingSince = waitingSince != null ? waitingSince : now;
        long left = waitingSince + LONGEST_WAIT - now;
        if (left <= 0) {
            sought.clear();
            waitingSince = null;
        }
        return Duration.ofNanos(Math.max(0, left));
    }

    /** Moves the sought partitions to the front. They are about to go out, so the next failure decides anew. */
    <K, V> void arrange(List<Batch.Part<K, V>> parts) {
        if (!sought.isEmpty()) {
            List<TopicPartition> order = List.copyOf(sought);
            parts.sort(Comparator.comparingInt(part -> {
                int rank = order.indexOf(part.source.partition);
                return rank >= 0 ? rank : order.size();
            }));
            if (parts.get(0).source.partition.equals(order.get(0))) {
                sought.clear();
            } else {
                parts.forEach(part -> sought.remove(part.source.partition));
            }
        }
    }
}
