package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.InHand;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One consumer's workers at the last tick, with what only shows over several ticks. Times are in nanoseconds.
 *
 * @param outage the view's outage, once it is worth reporting
 * @param blocked the partitions that are not fetched though none of their records is ready, the longest blocked first
 */
public record WorkersState(WorkersView.Snapshot view, WorkersView.@Nullable Outage outage, List<Blocked> blocked) {

    /**
     * A partition at its bound, with no record that a free worker could take.
     *
     * @param time how long the same record has been its oldest
     * @param standsStill whether that is far longer than a call takes
     */
    public record Blocked(WorkersView.Partition partition, long time, boolean standsStill) {

        public InHand behind() {
            return inHand(partition.partition(), partition.firstUnfinished(), 1);
        }
    }

    public static InHand inHand(WorkersView.Call call) {
        return inHand(call.partition(), call.offset(), call.records());
    }

    static InHand inHand(TopicPartition partition, long offset, int records) {
        return new InHand(partition.topic(), partition.partition(), offset, records);
    }

    /** The running call that has the partition's oldest unfinished record, if there is one. */
    public WorkersView.@Nullable Call callOnOldest(WorkersView.Partition partition) {
        return view.calls().stream()
                .filter(it ->
                        it.partition().equals(partition.partition()) && it.offset() == partition.firstUnfinished())
                .findFirst()
                .orElse(null);
    }

    /** The partition's oldest unfinished record, if it is between two attempts. */
    public WorkersView.@Nullable Failing failingOldest(WorkersView.Partition partition) {
        return view.failing().stream()
                .filter(it ->
                        it.partition().equals(partition.partition()) && it.offset() == partition.firstUnfinished())
                .findFirst()
                .orElse(null);
    }

    /** The calls that a rebalance is waiting for, the oldest first. */
    public List<WorkersView.Call> holdingUpRebalance() {
        if (view.rebalanceWaitsSince() == null) {
            return List.of();
        }
        Set<TopicPartition> leaving = partitions(WorkersView.Partition::leaving);
        return view.calls().stream()
                .filter(it -> leaving.contains(it.partition()))
                .toList();
    }

    Set<TopicPartition> partitions(Predicate<WorkersView.Partition> test) {
        return view.partitions().stream()
                .filter(test)
                .map(WorkersView.Partition::partition)
                .collect(Collectors.toSet());
    }

    ConsumerReport.Workers report() {
        WorkersView.Limit limit = view.limit();
        return new ConsumerReport.Workers(
                limit.calls(),
                limit.most(),
                limit.auto(),
                limit.recordsPerSecond(),
                Formats.label(limit.heldBy()),
                view.calls().size(),
                view.waiting(),
                view.commitTrail(),
                blocked.stream()
                        .map(it -> new ConsumerReport.Blocked(
                                it.behind(), Formats.label(it.partition.bound()), Duration.ofNanos(it.time)))
                        .toList());
    }
}
