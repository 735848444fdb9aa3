package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.settings.Order;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * Finds the partitions that are not fetched although free workers could have served their later records, and times each
 * behind its oldest record. Holds one entry for each such partition. Times are in nanoseconds.
 */
final class BlockedPartitions {

    /** The share of a full partition's records that one key must have, to count as what blocks it. */
    private static final double NEARLY_ALL = 0.9;

    private static final long LEAST_PATIENCE = Duration.ofSeconds(30).toNanos();
    private static final int CALLS_OF_PATIENCE = 10;

    private record Oldest(TopicPartition partition, long offset) {}

    private final long mostPatience;
    private Map<Oldest, Long> since = Map.of();

    BlockedPartitions(Duration mostPatience) {
        this.mostPatience = mostPatience.toNanos();
    }

    /** Returns them, the longest blocked first. A record's cost is zero while it is not known. */
    List<WorkersState.Blocked> update(WorkersView.Snapshot view, long recordCost, long now) {
        Map<Oldest, Long> next = new HashMap<>();
        List<WorkersState.Blocked> blocked = new ArrayList<>();
        long patience = patience(view, recordCost);
        for (WorkersView.Partition partition : view.partitions()) {
            // In an outage every partition stands still, and that is the outage's to report.
            if (view.outage() == null && isStuckAtABound(partition)) {
                Oldest oldest = new Oldest(partition.partition(), partition.firstUnfinished());
                long began = since.getOrDefault(oldest, now);
                next.put(oldest, began);
                boolean standsStill = now - began >= patience;
                if (standsStill || !isAnOrdinaryBacklog(partition, view.order())) {
                    blocked.add(new WorkersState.Blocked(partition, now - began, standsStill));
                }
            }
        }
        since = next;
        blocked.sort(Comparator.comparingLong(WorkersState.Blocked::time).reversed());
        return blocked;
    }

    private static boolean isStuckAtABound(WorkersView.Partition partition) {
        return partition.bound() != WorkersView.Bound.NONE
                && partition.firstUnfinished() >= 0
                && !partition.ready()
                && !partition.paused()
                && !partition.leaving();
    }

    /** Any backlog fills a partition's memory, and with few keys or in partition order none of it may be ready. */
    private static boolean isAnOrdinaryBacklog(WorkersView.Partition partition, Order order) {
        boolean oneKey = order == Order.KEY && partition.hottestKeyRecords() >= NEARLY_ALL * partition.unfinished();
        return partition.bound() == WorkersView.Bound.MEMORY && !oneKey;
    }

    /** A listener whose calls take minutes stands still for minutes by nature. */
    private long patience(WorkersView.Snapshot view, long recordCost) {
        if (recordCost == 0) {
            return mostPatience;
        }
        int records =
                view.calls().stream().mapToInt(WorkersView.Call::records).max().orElse(1);
        return Math.min(mostPatience, Math.max(LEAST_PATIENCE, CALLS_OF_PATIENCE * recordCost * records));
    }
}
