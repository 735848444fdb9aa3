package io.github.kafkawatchdog.internal.workers.schedule;

import java.time.Duration;

/**
 * For a listener that pauses its container, hands its record to another thread, and there acknowledges and resumes. On one
 * thread it has one such job at a time. Workers begin several, and the first to end resumes the container for all. So a
 * partition begins no record until all its jobs are acknowledged. Part of the {@link Scheduler}, and under its lock.
 */
final class PausedJobs<K, V> {

    /** A listener that was collecting records when it was paused acknowledges none until it gets more. */
    private static final long WAIT_FOR_A_FIRST_ACK = Duration.ofSeconds(1).toNanos();

    private final RecordBuffer<K, V> buffer;

    /** A job that fails may resume the container and never acknowledge. */
    private final long longestWait;

    private long lastReturnInAPause;
    private long waitingSince;
    private boolean anyAcknowledged;

    PausedJobs(RecordBuffer<K, V> buffer, WorkerPlan plan, long now) {
        this.buffer = buffer;
        this.longestWait = Math.max(
                plan.client().interval().toNanos(), plan.settings().keepAlive().toNanos());
        this.lastReturnInAPause = now - 1;
    }

    /** Takes a record whose call has returned without an acknowledgment. Another's resume may have undone its pause. */
    void returned(Task<K, V> task, long handedOutAt, long now) {
        boolean paused = buffer.isPaused(task.partition());
        if (paused || lastReturnInAPause - handedOutAt >= 0) {
            task.partition().jobs.add(task);
            lastReturnInAPause = paused ? now : lastReturnInAPause;
            waitingSince = now;
        }
    }

    void acknowledged(Task<K, V> task, long now) {
        if (task.partition().jobs.contains(task)) {
            anyAcknowledged = true;
            waitingSince = now;
        }
    }

    void tick(long now) {
        for (PartitionQueue<K, V> partition : buffer.partitions()) {
            waitingSince = !partition.jobs.isEmpty() && buffer.isPaused(partition) ? now : waitingSince;
        }
        if (now - waitingSince >= (anyAcknowledged ? longestWait : WAIT_FOR_A_FIRST_ACK)) {
            buffer.partitions().forEach(partition -> partition.jobs.clear());
        }
    }
}
