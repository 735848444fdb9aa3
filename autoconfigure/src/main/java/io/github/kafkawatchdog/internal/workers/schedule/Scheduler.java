package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.workers.limit.CallLimit;
import io.github.kafkawatchdog.internal.workers.limit.FailureHistory;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a record has finished, and what becomes of one that has not. {@link HandOuts} decides which goes next. Pure
 * logic: it has no thread, lock, clock or client.
 *
 * <p>A record waits in its key's queue, and is taken by one worker. It then finishes, waits for its acknowledgment, waits
 * for a retry, or goes back to its queue. A seek back or a rebalance makes a taken record stale: its result no longer
 * counts, but it holds its key until its call has ended.
 */
public final class Scheduler<K, V> {

    /** A hand-out is sized for a millisecond, so one that is this old contains a slow record. */
    private static final long OVERDUE = Duration.ofMillis(20).toNanos();

    public final WorkerPlan plan;
    public final RecordBuffer<K, V> buffer;
    public final MemoryBounds memory;
    public final CallLimit limit;
    public final Seeks<K, V> seeks = new Seeks<>(this);
    public final Acknowledgments<K, V> acknowledgments;
    public final Failures<K, V> failures;
    public final HandOuts<K, V> handOuts;
    public final List<Worker<K, V>> workers = new ArrayList<>();

    /** Null unless a rebalance is waiting for calls. */
    public @Nullable Long rebalanceWaitsSince;

    final OutagePolicy outage;
    final Retries<K, V> retries;

    /** Whether an operator may have given up a record that has not reached the recoverer yet. */
    boolean givingUp;

    // Totals since the start.
    long finished;
    long workNanos;
    long retried;
    long recovered;

    private final HandOutSizer sizer;
    private long ownsUntil;
    private boolean stopped;

    public Scheduler(
            WorkerPlan plan,
            RecordBuffer<K, V> buffer,
            CallLimit limit,
            OutagePolicy outage,
            HandOutSizer sizer,
            long now) {
        this.plan = plan;
        this.buffer = buffer;
        this.memory = new MemoryBounds(buffer);
        this.limit = limit;
        this.outage = outage;
        this.sizer = sizer;
        this.retries = new Retries<>(buffer, outage);
        this.acknowledgments = new Acknowledgments<>(this, plan, now);
        this.failures = new Failures<>(this, outage);
        this.handOuts = new HandOuts<>(this, sizer);
        this.ownsUntil = now;
        buffer.byPartition = plan.order() == Order.PARTITION;
        buffer.calls = limit.calls(now);
    }

    public Order order() {
        return buffer.byPartition ? Order.PARTITION : plan.order();
    }

    /** From now on a partition has one call at a time, in offset order. Returns false if it had already. */
    public boolean orderByPartition() {
        boolean changes = !buffer.byPartition;
        buffer.byPartition = true;
        buffer.demoteUrgent();
        buffer.partitions().forEach(this::reclaim);
        return changes;
    }

    /** Takes one partition's part of a poll. What does not fit is fetched again. */
    public void add(PartitionQueue<K, V> partition, List<Task<K, V>> tasks) {
        if (partition.clientSeek != PartitionQueue.NOWHERE) {
            return;
        }
        long first = tasks.get(0).offset;
        if (first < partition.position || partition.offsets.isBehind(first)) {
            // The client has reset its position, as after a truncation.
            seeks.drop(partition, first);
        }
        if (!partition.fetched && !buffer.byPartition && plan.listener().maySeekAtAssignment()) {
            partition.offsets.markUntil(Long.MAX_VALUE);
        }
        for (Task<K, V> task : tasks) {
            if (!memory.keeps(partition, task.bytes)) {
                partition.position = partition.clientSeek = task.offset;
                break;
            }
            partition.add(task);
        }
        partition.scheduleWhatFits();
    }

    /** After this time others may own the partitions, so no call begins and no failure is handled. */
    public void ownUntil(long time) {
        ownsUntil = time;
    }

    boolean ownsPartitions(long now) {
        return now - ownsUntil <= 0;
    }

    /** Hands out nothing more, for good. */
    void stop() {
        stopped = true;
        buffer.partitions().forEach(this::reclaim);
    }

    boolean isStopped() {
        return stopped;
    }

    void beginCall(HandOut<K, V> handOut, int records, long now) {
        limit.callBegins(records, now);
        handOut.calling = true;
        handOut.callBeganAt = now;
        handOut.callsAtOnce = limit.running();
        handOut.successBeforeCall = outage.callBegins(now);
        handOut.partition.active = true;
    }

    /** Takes the record that failed or was nacked, if that says something of the dependency. */
    void endCall(HandOut<K, V> handOut, @Nullable Task<K, V> failed, long now) {
        if (!handOut.calling) {
            return;
        }
        handOut.calling = false;
        int succeeded = handOut.outcome.succeeded;
        handOut.outcome.succeeded = 0;
        if (failed != null && failed.attempts > 0) {
            limit.callFailedAgain(handOut.callBeganAt, now);
        } else {
            limit.callEnded(handOut.callBeganAt, failed != null ? 1 : succeeded, failed == null, now);
        }
        workNanos += now - handOut.callBeganAt;
        if (succeeded > 0) {
            outage.succeeded(handOut.callBeganAt, now);
        }
    }

    /** Books what the worker did with its hand-out. Call it on the worker's thread, once no call is running. */
    void settle(Worker<K, V> worker, long now) {
        HandOut<K, V> handOut = worker.handOut;
        if (handOut == null) {
            return;
        }
        reclaim(worker, handOut);
        Outcome outcome = handOut.outcome;
        int done = Math.min(Math.max(handOut.from, outcome.doneBefore), seeks.firstToComeAgain(handOut));
        Task<K, V> nacked = outcome.nacked && done < handOut.to ? handOut.tasks.get(done) : null;
        endCall(handOut, nacked, now);
        if (nacked != null) {
            failures.nacked(handOut, nacked, now);
        } else if (handOut.failed == null && done == handOut.to) {
            sizer.completed(done, now - handOut.handedOutAt);
        }
        failures.handlerEnded(handOut, now);
        worker.handOut = null;
        recovered += outcome.recovered;
        while (handOut.from < done) {
            complete(worker, handOut, handOut.tasks.get(handOut.from++), now);
        }
        if (done < handOut.to) {
            retry(worker, handOut, now);
        }
        seeks.afterCall(handOut);
        handOut.partition.scheduleWhatFits();
    }

    private void complete(Worker<K, V> worker, HandOut<K, V> handOut, Task<K, V> task, long now) {
        Outcome.Result result = handOut.outcome.result;
        if (task.acknowledged || result == Outcome.Result.HANDLED) {
            acknowledgments.finishCovering(worker, task);
        } else if (result == Outcome.Result.PASSED_OVER) {
            finish(task);
        } else if (!task.stale && !task.finished) {
            acknowledgments.leaveOpen(worker, task, handOut.handedOutAt, now);
        }
        task.partition().release(task);
    }

    void finish(Task<K, V> task) {
        finished += task.partition().finish(task) ? 1 : 0;
    }

    /** A batch that names its failed record waits as that record alone, and the rest is free for other workers. */
    private void retry(Worker<K, V> worker, HandOut<K, V> handOut, long now) {
        Outcome outcome = handOut.outcome;
        int named = outcome.failedIndex < 0 ? handOut.to : outcome.failedIndex + 1;
        int end = outcome.repeat == Outcome.Repeat.IN_ORDER ? 0 : named;
        while (handOut.to > handOut.from && (handOut.to > end || handOut.tasks.get(handOut.to - 1).stale)) {
            handOut.partition.giveBack(handOut.tasks.get(--handOut.to));
        }
        List<Task<K, V>> tasks = new ArrayList<>(handOut.unsettled());
        if (tasks.isEmpty()) {
            return;
        }
        Task<K, V> failed = handOut.failed;
        for (Task<K, V> task : tasks) {
            if ((failed != null || outcome.nacked || !outcome.seeks.isEmpty()) && task.attempts++ == 0) {
                task.firstStartedAt = handOut.handedOutAt;
            }
            task.givenUp &= !handOut.givesUp;
            givingUp |= task.givenUp;
        }
        boolean here = outcome.repeat == Outcome.Repeat.HERE || handOut.wasOwnRetry;
        FailureHistory awaited =
                failed != null && outcome.repeat == Outcome.Repeat.AFTER_EVIDENCE ? failed.failures() : null;
        retries.add(new Retries.Retry<>(tasks, here ? worker : null, now + outcome.delayNanos, awaited));
    }

    /** Takes back what the worker has not begun, and finishes what it has gone on from. */
    void reclaim(Worker<K, V> worker, HandOut<K, V> handOut) {
        int begun = handOut.isOneByOne() ? handOut.close() : handOut.claimed();
        while (handOut.to > begun) {
            handOut.partition.giveBack(handOut.tasks.get(--handOut.to));
        }
        while (handOut.from < handOut.callStart()) {
            Task<K, V> task = handOut.tasks.get(handOut.from++);
            acknowledgments.finishCovering(worker, task);
            handOut.partition.release(task);
        }
    }

    /** Lets no worker begin another record of a partition that is being paused, sought or revoked. */
    public void reclaim(PartitionQueue<K, V> partition) {
        for (Worker<K, V> worker : workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut != null && handOut.partition == partition) {
                reclaim(worker, handOut);
            }
        }
    }

    /** Frees the records that are in one hand-out with a slow one, and lets time pass for the outage policy. */
    public void tick(long now) {
        boolean idle = retries.isEmpty() && buffer.waiting == 0;
        for (Worker<K, V> worker : workers) {
            HandOut<K, V> handOut = worker.handOut;
            idle &= handOut == null;
            if (handOut != null && now - handOut.handedOutAt >= OVERDUE) {
                reclaim(worker, handOut);
            }
        }
        acknowledgments.tick(now);
        outage.update(limit.running(), now);
        if (idle) {
            outage.noRecordsLeft(now);
        }
    }

    /** Goes on with a partition that was not revoked after all. The records of its abandoned calls are fetched again. */
    public void keep(PartitionQueue<K, V> partition) {
        partition.leaving = false;
        long first = partition.offsets.firstUnfinished();
        if (partition.hasAbandonedRecords && first >= 0) {
            seeks.drop(partition, first);
            partition.clientSeek = first;
        }
        partition.hasAbandonedRecords = false;
    }

    /** Gives up a partition. Whatever is still running for it counts for nothing. */
    public void remove(PartitionQueue<K, V> partition) {
        seeks.drop(partition, PartitionQueue.NOWHERE);
        abandonCalls(partition);
        buffer.unassign(partition);
    }

    /** Stops waiting for the partition's calls. Their records are the next owner's, whatever becomes of them here. */
    public void abandonCalls(PartitionQueue<K, V> partition) {
        reclaim(partition);
        handOutsOn(partition).toList().forEach(handOut -> {
            handOut.abandoned = true;
            handOut.unsettled().forEach(task -> task.stale = true);
            partition.hasAbandonedRecords = true;
        });
    }

    public boolean hasCallOn(PartitionQueue<K, V> partition) {
        return partition.taken > 0 && handOutsOn(partition).anyMatch(handOut -> handOut.calling);
    }

    /** Whether a worker is in a call on the partition, or in its error handler. */
    public boolean hasWorkerOn(PartitionQueue<K, V> partition) {
        return partition.taken > 0 && handOutsOn(partition).findAny().isPresent();
    }

    private Stream<HandOut<K, V>> handOutsOn(PartitionQueue<K, V> partition) {
        return workers.stream()
                .map(worker -> worker.handOut)
                .filter(handOut -> handOut != null && handOut.partition == partition && !handOut.abandoned);
    }

    public boolean haveAllEnded() {
        return workers.stream().allMatch(worker -> worker.ended);
    }
}
