package io.github.kafkawatchdog.testkit;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;

/** Judges a group's work against what was sent to it. */
final class Checker {

    private static final Comparator<RecordId> BY_PLACE = Comparator.comparing(
                    (RecordId record) -> record.partition().toString())
            .thenComparingLong(RecordId::offset);

    private Checker() {}

    static Findings check(
            List<RecordId> due,
            Set<RecordId> settled,
            List<Handling> handlings,
            Set<RecordId> committedAhead,
            List<String> evictions) {
        List<Handling> byStart = handlings.stream()
                .sorted(Comparator.comparingLong(Handling::start))
                .toList();
        return new Findings(
                due.stream()
                        .filter(record -> !settled.contains(record))
                        .sorted(BY_PLACE)
                        .toList(),
                reordered(byStart),
                repeated(byStart),
                overlapping(byStart),
                committedAhead.stream().sorted(BY_PLACE).toList(),
                List.copyOf(evictions));
    }

    /** Going back to repeat work is not disorder; reaching a record for the first time after a later one is. */
    private static List<RecordId> reordered(List<Handling> handlings) {
        Map<TopicPartition, Long> furthest = new HashMap<>();
        List<RecordId> late = new ArrayList<>();
        for (RecordId record :
                handlings.stream().map(Handling::record).distinct().toList()) {
            if (furthest.merge(record.partition(), record.offset(), Math::max) > record.offset()) {
                late.add(record);
            }
        }
        return late;
    }

    private static List<RecordId> repeated(List<Handling> handlings) {
        Set<RecordId> seen = new HashSet<>();
        return handlings.stream()
                .map(Handling::record)
                .filter(record -> !seen.add(record))
                .toList();
    }

    private static List<Handling> overlapping(List<Handling> handlings) {
        Map<TopicPartition, List<Handling>> running = new HashMap<>();
        List<Handling> overlaps = new ArrayList<>();
        for (Handling next : handlings) {
            List<Handling> others = running.computeIfAbsent(next.record().partition(), partition -> new ArrayList<>());
            others.removeIf(other -> other.end() <= next.start());
            if (others.stream().anyMatch(other -> !other.member().equals(next.member()))) {
                overlaps.add(next);
            }
            others.add(next);
        }
        return overlaps;
    }
}
