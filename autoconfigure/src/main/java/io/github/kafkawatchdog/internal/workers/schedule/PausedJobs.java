package io.github.kafkawatchdog.internal.workers.schedule;

import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * For a listener that pauses its container, hands its record to another thread, and there acknowledges and resumes. On one
 * thread it has one such job at a time. Workers begin several, and the first to end resumes the container for all. So a
 * partition begins no record until all its jobs are acknowledged. Part of the {@link Scheduler}, and under its lock.
 */
final class PausedJobs<K, V> {

    /** A listener that was collecting records when it was paused acknowledges none until it gets more. */
    private static final long WAIT_FOR_A_FIRST_ACK = Duration.ofSeconds(1).toNanos();

    /** An earlier job's resume can come between a call's pause and its return, but not so many times in a row. */
    private static final int RETURNS_AFTER_A_PAUSE = 16;

    /** One partition's jobs. */
    static final class OfPartition<K, V> {
        final Set<Task<K, V>> open = new HashSet<>();
        private long returnedAt;

        /** Null until the pause in which they began has ended. */
        private @Nullable Long waitingSince;
    }

    private final RecordBuffer<K, V> buffer;

    /** A job that fails may resume the container and never acknowledge. */
    private final long longestWait;

    private long lastReturnInAPause;
    private long returnsSinceAPause;
    private @Nullable Long lastAckAt;

    PausedJobs(RecordBuffer<K, V> buffer, WorkerPlan plan, long now) {
        this.buffer = buffer;
        this.longestWait = Math.max(
                plan.client().interval().toNanos(), plan.settings().keepAlive().toNanos());
        this.lastReturnInAPause = now - 1;
    }

    /** Takes a record whose call has returned without an acknowledgment. Another's resume may have undone its pause. */
    void returned(Task<K, V> task, long handedOutAt, long now) {
        boolean paused = buffer.isPaused(task.partition());
        returnsSinceAPause = paused ? 0 : returnsSinceAPause + 1;
        boolean usuallyPauses = lastAckAt != null && returnsSinceAPause <= RETURNS_AFTER_A_PAUSE;
        if (paused || usuallyPauses || lastReturnInAPause - handedOutAt >= 0) {
            OfPartition<K, V> jobs = task.partition().jobs;
            jobs.open.add(task);
            jobs.returnedAt = now;
            jobs.waitingSince = null;
            lastReturnInAPause = paused ? now : lastReturnInAPause;
        }
    }

    /** An acknowledgment from inside a call is that of a listener which collects records, and not a job's. */
    void acknowledged(Task<K, V> task, List<Worker<K, V>> workers, long now) {
        if (task.partition().jobs.open.contains(task)
                && workers.stream().noneMatch(it -> it.handOut != null && it.thread == Thread.currentThread())) {
            lastAckAt = now;
            task.partition().jobs.waitingSince = now;
        }
    }

    void tick(long now) {
        Long ackAt = lastAckAt;
        for (PartitionQueue<K, V> partition : buffer.partitions()) {
            OfPartition<K, V> jobs = partition.jobs;
            Long since = jobs.waitingSince;
            if (since == null && !jobs.open.isEmpty()) {
                // Other partitions' jobs can pause the container again before a tick has seen it run.
                boolean resumed = !buffer.isPaused(partition) || (ackAt != null && ackAt - jobs.returnedAt >= 0);
                jobs.waitingSince = resumed ? (Long) now : null;
            } else if (since != null && now - since >= (ackAt != null ? longestWait : WAIT_FOR_A_FIRST_ACK)) {
                // The listener may not be one that has jobs, so it must pause again before it is made to wait again.
                returnsSinceAPause += jobs.open.isEmpty() ? 0 : RETURNS_AFTER_A_PAUSE;
                jobs.open.clear();
                jobs.waitingSince = null;
            }
        }
    }
}
