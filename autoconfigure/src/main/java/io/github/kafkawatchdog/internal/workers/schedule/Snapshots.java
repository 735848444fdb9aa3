package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.client.WorkersView;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Describes the {@link Scheduler} to monitoring. Call it under the scheduler's lock. */
final class Snapshots {

    private Snapshots() {}

    static <K, V> WorkersView.Snapshot of(Scheduler<K, V> scheduler, long now) {
        List<WorkersView.Call> calls = new ArrayList<>();
        List<WorkersView.Failing> failing = new ArrayList<>();
        long uncommitted = scheduler.acknowledgments.open();
        for (Worker<K, V> worker : scheduler.workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut == null) {
                continue;
            }
            uncommitted += handOut.abandoned ? 0 : handOut.claimed() - handOut.from;
            if (handOut.calling) {
                calls.add(call(scheduler, worker, handOut));
            } else if (handOut.failed != null && !handOut.abandoned) {
                Task<K, V> task = handOut.failed;
                int records =
                        handOut.outcome.failedIndex >= 0 ? 1 : handOut.current().size();
                failing.add(new WorkersView.Failing(
                        handOut.partition.id,
                        task.offset,
                        records,
                        task.attempts + 1,
                        firstStartedAt(scheduler, task, handOut)));
            }
        }
        for (Retries.Retry<K, V> retry : scheduler.retries.all()) {
            Task<K, V> first = retry.tasks().get(0);
            if (first.attempts > 0) {
                uncommitted += retry.tasks().size();
                failing.add(new WorkersView.Failing(
                        retry.partition().id,
                        first.offset,
                        retry.tasks().size(),
                        first.attempts,
                        scheduler.outage.failingOnItsOwnSince(first.firstStartedAt)));
            }
        }
        List<WorkersView.Partition> partitions = new ArrayList<>();
        for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
            partitions.add(partition.view(bound(scheduler, partition, now)));
            uncommitted += partition.offsets.finishedUnconfirmed();
        }
        calls.sort((one, other) -> Long.signum(one.startedAt() - other.startedAt()));
        WorkersView.Outage outage = scheduler.outage.view();
        return new WorkersView.Snapshot(
                scheduler.limit.view(outage != null, now),
                scheduler.order(),
                calls,
                failing,
                partitions,
                new WorkersView.Totals(
                        scheduler.finished, scheduler.workNanos, scheduler.retried, scheduler.recovered, uncommitted),
                outage,
                scheduler.rebalanceWaitsSince);
    }

    private static <K, V> WorkersView.Call call(Scheduler<K, V> scheduler, Worker<K, V> worker, HandOut<K, V> handOut) {
        Task<K, V> task = handOut.tasks.get(handOut.callStart());
        return new WorkersView.Call(
                worker.number,
                Objects.requireNonNull(worker.thread),
                handOut.partition.id,
                task.offset,
                handOut.isOneByOne() ? 1 : handOut.claimed(),
                handOut.callBeganAt,
                task.attempts + 1,
                firstStartedAt(scheduler, task, handOut));
    }

    private static long firstStartedAt(Scheduler<?, ?> scheduler, Task<?, ?> task, HandOut<?, ?> handOut) {
        return task.attempts > 0 ? scheduler.outage.failingOnItsOwnSince(task.firstStartedAt) : handOut.handedOutAt;
    }

    private static <K, V> WorkersView.Bound bound(Scheduler<K, V> scheduler, PartitionQueue<K, V> partition, long now) {
        if (scheduler.acknowledgments.areFull(now)) {
            return WorkersView.Bound.ACKNOWLEDGMENTS;
        } else if (partition.isHoldingBack()) {
            return WorkersView.Bound.METADATA;
        }
        boolean full = partition.bytes > 0 && !scheduler.memory.mayFetch(partition, false);
        return full ? WorkersView.Bound.MEMORY : WorkersView.Bound.NONE;
    }
}
