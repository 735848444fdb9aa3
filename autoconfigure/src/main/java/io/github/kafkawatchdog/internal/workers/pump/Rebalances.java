package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/** Sees workers through a change of the assignment. Used on the pump's thread, inside the client's poll. */
public final class Rebalances<K, V> {

    /** For acknowledgments that other threads are about to make. */
    private static final Duration ACKNOWLEDGMENT_WAIT = Duration.ofMillis(300);

    private final Pump<K, V> pump;
    private final Assignment<K, V> assignment;
    private final SharedScheduler<K, V> shared;
    private final GroupContact contact;
    private final PumpWaits<K, V> waits;
    private final Duration revokeWait;
    private final Ticker ticker;

    private boolean revocationThrew;

    Rebalances(
            Pump<K, V> pump, SharedScheduler<K, V> shared, GroupContact contact, PumpWaits<K, V> waits, Ticker ticker) {
        this.pump = pump;
        this.assignment = pump.assignment;
        this.shared = shared;
        this.contact = contact;
        this.waits = waits;
        this.revokeWait = shared.read(scheduler -> scheduler.plan.revokeWait());
        this.ticker = ticker;
    }

    /** Takes a rebalance callback of the client's, and runs the container's at the right moment. */
    public void onChange(PartitionsChanged.Change change, List<TopicPartition> partitions, Runnable callback) {
        pump.client.inCallback(() -> {
            switch (change) {
                case ASSIGNED -> assigned(partitions, callback);
                case REVOKED -> revoked(partitions, callback);
                case LOST -> lost(partitions, callback);
            }
        });
    }

    /** Runs the container's callback first, since it may seek or commit. */
    private void assigned(Collection<TopicPartition> partitions, Runnable callback) {
        contact.rebalanced(ticker.nanos());
        assignment.add(partitions);
        followClientIfInDoubt();
        // Workers go on during the callback, which can be slow.
        pump.updateRateShare();
        try {
            callback.run();
            assignment.readCommits();
        } finally {
            assignment.adjustFetching();
        }
        // The poll that this runs in was begun for other work, and may wait long.
        if (assignment.hasNewPartitions() || assignment.hasUnreadCommits() || pump.hasWork()) {
            pump.client.direct().wakeup();
        }
    }

    /** Waits for the calls in flight and commits, and only then runs the callback. */
    void revoked(Collection<TopicPartition> partitions, Runnable callback) {
        List<PartitionQueue<K, V>> leaving = withdraw(partitions);
        revocationThrew = true;
        // From the last poll, since the group's clock has been running through any wait for a pause.
        long deadline = contact.polledAt() + revokeWait.toNanos();
        shared.update(scheduler -> scheduler.rebalanceWaitsSince = ticker.nanos());
        if (!pump.hasStopped()
                && !waits.until(scheduler -> leaving.stream().noneMatch(scheduler::hasWorkerOn), deadline, () -> {})) {
            waits.warnOfCallsLeft("a rebalance", revokeWait, partitions);
        }
        shared.update(scheduler -> {
            scheduler.rebalanceWaitsSince = null;
            leaving.forEach(scheduler::abandonCalls);
        });
        waits.commit();
        callback.run();
        // The callback may have acknowledged records that the listener was collecting.
        waits.until(
                scheduler -> !scheduler.acknowledgments.areOpenIn(leaving),
                ticker.nanos() + ACKNOWLEDGMENT_WAIT.toNanos(),
                () -> {});
        waits.commit();
        assignment.remove(partitions);
        revocationThrew = false;
    }

    /** Others may own the partitions already, so nothing is waited for or committed. */
    private void lost(Collection<TopicPartition> partitions, Runnable callback) {
        List<PartitionQueue<K, V>> leaving = withdraw(partitions);
        shared.update(scheduler -> leaving.forEach(scheduler::abandonCalls));
        assignment.markLost(partitions);
        try {
            callback.run();
        } finally {
            assignment.remove(partitions);
        }
    }

    private List<PartitionQueue<K, V>> withdraw(Collection<TopicPartition> partitions) {
        return shared.read(scheduler -> {
            List<PartitionQueue<K, V>> leaving = scheduler.buffer.partitions(partitions);
            for (PartitionQueue<K, V> partition : leaving) {
                partition.leaving = true;
                scheduler.reclaim(partition);
            }
            return leaving;
        });
    }

    void followClientIfInDoubt() {
        if (revocationThrew) {
            revocationThrew = false;
            assignment.followClient();
        }
    }
}
