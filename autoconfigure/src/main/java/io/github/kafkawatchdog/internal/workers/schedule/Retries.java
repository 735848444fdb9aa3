package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.workers.limit.FailureHistory;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The records that wait for another attempt, the oldest failure first. Each holds its key, and no call. Part of the
 * {@link Scheduler}, and under its lock.
 */
final class Retries<K, V> {

    /** With so many waiting, no new record is begun. */
    static final int MOST = 4096;

    /**
     * A record, or a batch that must stay whole.
     *
     * @param worker the only worker that may take it, or null
     * @param awaitsEvidence the history of its failures, if the outage policy has yet to let it go
     */
    record Retry<K, V>(
            List<Task<K, V>> tasks,
            @Nullable Worker<K, V> worker,
            long notBefore,
            @Nullable FailureHistory awaitsEvidence) {

        PartitionQueue<K, V> partition() {
            return tasks.get(0).partition();
        }
    }

    private final List<Retry<K, V>> waiting = new ArrayList<>();
    private final RecordBuffer<K, V> buffer;
    private final OutagePolicy outage;

    Retries(RecordBuffer<K, V> buffer, OutagePolicy outage) {
        this.buffer = buffer;
        this.outage = outage;
    }

    List<Retry<K, V>> all() {
        return waiting;
    }

    boolean isEmpty() {
        return waiting.isEmpty();
    }

    void add(Retry<K, V> retry) {
        retry.tasks.forEach(task -> task.acknowledged = false);
        waiting.add(retry);
        if (retry.worker != null) {
            retry.worker.ownRetries++;
        }
    }

    void remove(Retry<K, V> retry) {
        waiting.removeIf(it -> it.tasks == retry.tasks);
        if (retry.worker != null) {
            retry.worker.ownRetries--;
        }
    }

    /** The first that this worker may take now. A null worker stands for one that has none of its own. */
    @Nullable
    Retry<K, V> next(@Nullable Worker<K, V> worker, boolean ownOnly, boolean asProbe, long now) {
        for (int i = 0; i < waiting.size(); i++) {
            Retry<K, V> retry = waiting.get(i);
            if ((retry.worker != null ? retry.worker == worker : !ownOnly) && isDue(retry, asProbe, now)) {
                return retry;
            }
        }
        return null;
    }

    @Nullable
    Retry<K, V> oldestDue(long now) {
        return waiting.stream()
                .filter(retry -> isDue(retry, true, now))
                .findFirst()
                .orElse(null);
    }

    /** How many could begin now on a new worker. */
    int dueForAnyWorker(boolean asProbe, long now) {
        int due = 0;
        for (Retry<K, V> retry : waiting) {
            due += retry.worker == null && isDue(retry, asProbe, now) ? 1 : 0;
        }
        return due;
    }

    private boolean isDue(Retry<K, V> retry, boolean asProbe, long now) {
        return now - retry.notBefore >= 0
                && (asProbe || retry.awaitsEvidence == null || outage.mayRepeat(retry.awaitsEvidence, now))
                && buffer.isOpen(retry.partition());
    }

    /** Takes out a record that an operator has given up, if this worker may have it. The rest of its batch stays. */
    @Nullable
    Task<K, V> takeGivenUp(Worker<K, V> worker) {
        for (Retry<K, V> retry : waiting) {
            if ((retry.worker == null || retry.worker == worker) && !retry.partition().leaving) {
                for (Task<K, V> task : retry.tasks) {
                    if (task.givenUp) {
                        retry.tasks.remove(task);
                        removeIfEmpty(retry);
                        return task;
                    }
                }
            }
        }
        return null;
    }

    private void removeIfEmpty(Retry<K, V> retry) {
        if (retry.tasks.isEmpty()) {
            remove(retry);
        }
    }

    /** Drops the partition's records from this offset on. */
    void dropFrom(PartitionQueue<K, V> partition, long offset) {
        for (Retry<K, V> retry : List.copyOf(waiting)) {
            if (retry.partition() == partition) {
                retry.tasks.removeIf(task -> {
                    task.stale |= task.offset >= offset;
                    if (task.stale) {
                        partition.release(task);
                    }
                    return task.stale;
                });
                removeIfEmpty(retry);
            }
        }
    }
}
