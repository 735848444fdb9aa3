package io.github.kafkawatchdog.internal.workers;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/**
 * What a seek means for records that finish out of order. Part of the {@link Scheduler}, and under its lock.
 *
 * <p>Without workers, all that a poll returned is handled before a seek takes effect. So a seek passes over only records
 * beyond the highest that was handed out, and earlier ones stay due. That includes those that an earlier seek back has
 * dropped, to be fetched again: two seeks back must not add up to a seek forward.
 */
final class Seeks<K, V> {

    /** As a target, wherever the partition begins or ends. */
    static final long BEGINNING = -1;

    static final long END = Long.MAX_VALUE;

    enum Origin {
        /** A worker, for its call. */
        CALL,
        /** Anyone else. Such a seek is also the way to pass over a record that keeps failing. */
        OUTSIDE,
        /** The handler of an exception from the client's poll. All that was fetched before it is still due. */
        FAILED_POLL
    }

    private final Scheduler<K, V> scheduler;

    Seeks(Scheduler<K, V> scheduler) {
        this.scheduler = scheduler;
    }

    /** Applies a seek. Returns where the client must stand, which is before the target if records there are still due. */
    long apply(PartitionQueue<K, V> partition, Origin origin, long target) {
        if (origin == Origin.FAILED_POLL) {
            move(partition, END, target);
            return target;
        }
        // Those that have been handed out again are in memory, and stay due wherever the client goes.
        long due = Math.max(partition.firstUnhandledAfterRewind(), partition.handedOutEnd);
        if (due < Math.min(target, partition.rewoundFrom)
                && (origin == Origin.CALL || target <= partition.rewoundFrom)) {
            move(partition, END, due);
            return due;
        }
        if (origin == Origin.OUTSIDE) {
            skipFailing(partition, target);
        }
        move(partition, partition.handedOutEnd, target);
        return target;
    }

    private void skipFailing(PartitionQueue<K, V> partition, long target) {
        scheduler.reclaim(partition);
        long furthest = Math.max(partition.handedOutEnd, partition.rewoundFrom);
        for (Worker<K, V> worker : scheduler.workers) {
            List<Task<K, V>> held = new ArrayList<>(worker.retries);
            if (worker.handOut != null) {
                held.addAll(worker.handOut.unsettled());
            }
            held.stream()
                    .filter(task -> task.queue().partition == partition)
                    .forEach(task -> task.skippedBySeek |= target >= furthest || target == task.offset + 1);
        }
    }

    /** Records from {@code target} on will come again. Those waiting from {@code skipFrom} up to it are passed over. */
    void move(PartitionQueue<K, V> partition, long skipFrom, long target) {
        scheduler.reclaim(partition);
        for (Worker<K, V> worker : scheduler.workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut != null && handOut.partition == partition) {
                handOut.positionMoved = true;
                handOut.unsettled().forEach(task -> staleFrom(task, target));
            }
            for (Iterator<Task<K, V>> retries = worker.retries.iterator(); retries.hasNext(); ) {
                Task<K, V> task = retries.next();
                if (task.queue().partition == partition && (staleFrom(task, target) || task.skippedBySeek)) {
                    retries.remove();
                    scheduler.giveBack(partition, task);
                }
            }
            worker.unacknowledged.computeIfPresent(partition.id, (id, open) -> {
                open.removeIf(task -> task.offset >= target);
                return open.isEmpty() ? null : open;
            });
        }
        partition.seek(skipFrom, target);
    }

    private static boolean staleFrom(Task<?, ?> task, long target) {
        if (task.offset >= target) {
            task.entry = null;
        }
        return task.isStale();
    }
}
