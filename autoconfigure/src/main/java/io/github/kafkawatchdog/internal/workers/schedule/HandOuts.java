package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.workers.limit.CallLimit;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/**
 * Decides which records go to a worker next, within the limit on calls, the rate and the outage policy. Part of the
 * {@link Scheduler}, and under its lock.
 */
public final class HandOuts<K, V> {

    /** Threads beyond the limit on calls, for records in a back-off: three for each call, within these. */
    private static final int FEWEST_EXTRA_THREADS = 32;

    private static final int MOST_EXTRA_THREADS = 1024;

    /** Error handlers that are waiting to call the listener again. They go before any hand-out. */
    int resuming;

    private final Scheduler<K, V> scheduler;
    private final RecordBuffer<K, V> buffer;
    private final CallLimit limit;
    private final OutagePolicy outage;
    private final Retries<K, V> retries;
    private final HandOutSizer sizer;

    HandOuts(Scheduler<K, V> scheduler, HandOutSizer sizer) {
        this.scheduler = scheduler;
        this.buffer = scheduler.buffer;
        this.limit = scheduler.limit;
        this.outage = scheduler.outage;
        this.retries = scheduler.retries;
        this.sizer = sizer;
    }

    /** False means that nothing can be handed out now. True does not promise that something can. */
    boolean mayBegin(long now) {
        return (buffer.mayHaveReady() || !retries.isEmpty()) && resuming == 0 && hasRoom(now);
    }

    boolean hasRoom(long now) {
        return !scheduler.isStopped() && scheduler.ownsPartitions(now) && limit.freeCalls(now) > 0;
    }

    /** Whether workers could make more calls than the buffer has work for. */
    public boolean areIdle(long now) {
        return hasRoom(now) && !outage.isHalted() && buffer.ready(1) == 0;
    }

    /** Whether a record is ready that a limit holds back, or that no thread has taken yet. */
    boolean workWaits(long now) {
        return !outage.isHalted() && (buffer.ready(1) > 0 || retries.dueForAnyWorker(false, now) > 0);
    }

    /** Gives records to a worker that has none. Returns false if there are none for it. */
    boolean handOut(Worker<K, V> worker, long now) {
        if (!mayBegin(now)) {
            return false;
        }
        if (scheduler.givingUp && giveUp(worker, now)) {
            return true;
        }
        int free = limit.freeRecords(now);
        if (free < 1) {
            return false;
        }
        outage.update(limit.running(), now);
        if (outage.admitsCall(limit.running(), now) && (retry(worker, false, free, now) || begin(worker, free, now))) {
            return true;
        }
        return (outage.isHalted() || !retries.isEmpty()) && outage.isProbeDue(now) && probe(worker, free, now);
    }

    private boolean giveUp(Worker<K, V> worker, long now) {
        Task<K, V> task = retries.takeGivenUp(worker);
        if (task != null) {
            start(worker, List.of(task), 0, now).givesUp = true;
        }
        scheduler.givingUp =
                retries.all().stream().anyMatch(retry -> retry.tasks().stream().anyMatch(it -> it.givenUp));
        return task != null;
    }

    /** The failed record that has waited longest goes first, whichever worker asks, or poison could take every probe. */
    private boolean probe(Worker<K, V> worker, int free, long now) {
        Retries.Retry<K, V> oldest = retries.oldestDue(now);
        boolean wantsNew = oldest == null || (outage.probesANewRecord() && mayBeginNew(now) && buffer.ready(1) > 0);
        boolean mayTakeOldest =
                oldest != null && (oldest.worker() != null ? oldest.worker() == worker : !isReserved(worker));
        boolean begun = wantsNew ? begin(worker, 1, now) : mayTakeOldest && retry(worker, true, free, now);
        // No worker has been able to take that one.
        begun = begun || (outage.isProbeOverdue(now) && (retry(worker, true, free, now) || begin(worker, 1, now)));
        if (begun) {
            outage.probeBegins(now);
        }
        return begun;
    }

    /** A worker that an error handler has counted an attempt on takes nothing else, or the count could be lost. */
    private boolean isReserved(Worker<K, V> worker) {
        return worker.ownRetries > 0 && !scheduler.plan.isOneThread();
    }

    private boolean retry(Worker<K, V> worker, boolean asProbe, int free, long now) {
        Retries.Retry<K, V> retry = retries.next(worker, isReserved(worker), asProbe, now);
        if (retry == null || free < Math.min(retry.tasks().size(), limit.largestBatch())) {
            return false;
        }
        retries.remove(retry);
        scheduler.retried += retry.tasks().get(0).attempts > 0 ? retry.tasks().size() : 0;
        start(worker, retry.tasks(), retry.tasks().size(), now).wasOwnRetry = retry.worker() != null;
        return true;
    }

    private boolean mayBeginNew(long now) {
        return retries.all().size() < Retries.MOST && !scheduler.acknowledgments.areFull(now);
    }

    private boolean begin(Worker<K, V> worker, int free, long now) {
        buffer.calls = limit.calls(now);
        int size = size();
        boolean waitsForFullBatch = free < Math.min(size, buffer.waiting) && limit.hasRate() && !outage.isHalted();
        KeyQueue<K, V> key =
                isReserved(worker) || !mayBeginNew(now) || waitsForFullBatch ? null : buffer.pollReady(worker);
        if (key == null) {
            return false;
        }
        List<Task<K, V>> tasks = take(key, Math.min(size, free));
        if (buffer.byPartition) {
            tasks.forEach(task -> task.takenAlone = true);
        }
        start(worker, tasks, tasks.size(), now);
        return true;
    }

    private int size() {
        WorkerPlan.Delivery delivery = scheduler.plan.listener().delivery();
        if (delivery == WorkerPlan.Delivery.SINGLE || (delivery == WorkerPlan.Delivery.ONE_BY_ONE && limit.hasRate())) {
            return 1;
        }
        return Math.min(
                Math.min(sizer.size(), limit.largestBatch()),
                scheduler.plan.client().maxPollRecords());
    }

    /** Takes no more than a worker's share of the keys, and then those keys' further records. */
    private List<Task<K, V>> take(KeyQueue<K, V> first, int size) {
        PartitionQueue<K, V> partition = first.partition;
        // Records from before a change to partition order are in several queues, and only one at a time keeps that
        // order.
        if (size == 1 || (buffer.byPartition && (first.key != RecordReader.SHARED_KEY || !partition.ready.isEmpty()))) {
            return List.of(partition.take(first));
        }
        int maxKeys = buffer.byPartition ? 1 : Math.min(size, buffer.keys / buffer.calls);
        long room = scheduler.memory.largestBatch();
        List<Task<K, V>> tasks = new ArrayList<>();
        for (KeyQueue<K, V> key = first; key != null; ) {
            room -= add(tasks, partition.take(key));
            key = tasks.size() < maxKeys && room > 0 ? partition.ready.pollOldest() : null;
        }
        for (int i = 0; i < tasks.size() && tasks.size() < size && room > 0; i++) {
            KeyQueue<K, V> key = tasks.get(i).queue();
            if (key.waiting > 0) {
                room -= add(tasks, partition.take(key));
            }
        }
        tasks.sort(Comparator.comparingLong(task -> task.offset));
        return tasks;
    }

    private int add(List<Task<K, V>> tasks, Task<K, V> task) {
        tasks.add(task);
        return task.bytes;
    }

    private HandOut<K, V> start(Worker<K, V> worker, List<Task<K, V>> tasks, int records, long now) {
        HandOut<K, V> handOut = new HandOut<>(tasks, scheduler.plan.listener(), now);
        worker.handOut = handOut;
        scheduler.beginCall(handOut, records, now);
        return handOut;
    }

    /** Lets an error handler call the listener again, if the limits allow that now. */
    boolean resume(HandOut<K, V> handOut, long now) {
        int records = handOut.current().size();
        if (!hasRoom(now) || limit.freeRecords(now) < Math.min(records, limit.largestBatch())) {
            return false;
        }
        for (Task<K, V> task : handOut.current()) {
            task.firstStartedAt = task.attempts++ == 0 ? handOut.handedOutAt : task.firstStartedAt;
        }
        scheduler.retried += records;
        scheduler.beginCall(handOut, records, now);
        return true;
    }

    /** How many more threads there is work for, given that none is idle. */
    int threadsWanted(long now) {
        int most = scheduler.plan.isOneThread()
                ? 1
                : limit.most() + Math.max(FEWEST_EXTRA_THREADS, Math.min(MOST_EXTRA_THREADS, 3 * limit.most()));
        int room = most - scheduler.workers.size();
        if (room <= 0 || !mayBegin(now)) {
            return 0;
        }
        int calls = outage.isHalted() || limit.hasRate() ? 1 : Math.min(room, limit.freeCalls(now));
        return Math.min(calls, buffer.ready(calls) + retries.dueForAnyWorker(true, now));
    }
}
