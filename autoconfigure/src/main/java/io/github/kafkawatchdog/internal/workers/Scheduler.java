package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.client.WorkersView;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Decides which worker gets which record, and when a record has finished. Pure logic: it has no thread, lock, clock or
 * client, and does a constant amount of work for each record.
 *
 * <p>A record waits in its key's queue, is held by one worker, and then finishes, is retried on that worker, goes back to
 * wait, or is left unacknowledged. Only a commit by the worker that had it finishes it. A seek or a rebalance makes a held
 * record void: its result no longer counts, but it holds its key until its call has ended.
 */
final class Scheduler<K, V> {

    /** As a seek's target, wherever the partition begins or ends. */
    static final long BEGINNING = -1;

    static final long END = Long.MAX_VALUE;

    /** A hand-out of quick records that is this old has met a slow one. */
    private static final long OVERDUE = Duration.ofMillis(20).toNanos();

    /** An acknowledgment this late may never come, as for a filtered record, and must not keep a worker idle. */
    private static final long ACKNOWLEDGMENT_WAIT = Duration.ofSeconds(1).toNanos();

    final RecordBuffer<K, V> buffer;
    final List<Worker<K, V>> workers;

    private final WorkerPlan plan;
    private final HandOutSizer sizer;

    private long runUntil;
    private long finished;
    private long workNanos;

    Scheduler(WorkerPlan plan, RecordBuffer<K, V> buffer, HandOutSizer sizer) {
        this.plan = plan;
        this.buffer = buffer;
        this.sizer = sizer;
        this.workers = IntStream.rangeClosed(1, plan.workers())
                .mapToObj(Worker<K, V>::new)
                .toList();
    }

    /** Takes one partition's part of a poll. */
    void add(PartitionQueue<K, V> partition, List<Task<K, V>> tasks) {
        long first = tasks.get(0).offset;
        if (partition.isBehind(first)) {
            seek(partition, END, first);
        }
        partition.add(tasks);
    }

    /** Nothing is handed out after this time, by when others may own the partitions. Call it before the first record. */
    void runUntil(long time) {
        runUntil = time;
    }

    /** Gives records to a worker that has none. Returns false if there are none for it. */
    boolean handOut(Worker<K, V> worker, long now) {
        if (now - runUntil > 0) {
            return false;
        }
        List<Task<K, V>> tasks = takeRetry(worker);
        if (tasks == null) {
            boolean awaits = !worker.unacknowledged.isEmpty() && now - worker.lastCallEndedAt < ACKNOWLEDGMENT_WAIT;
            ToLongFunction<PartitionQueue<K, V>> floor = partition -> worker.floor(partition, awaits);
            KeyQueue<K, V> key = buffer.pollReady(floor);
            if (key == null) {
                return false;
            }
            tasks = take(key, floor.applyAsLong(key.partition));
        }
        boolean oneByOne = plan.delivery() == WorkerPlan.Delivery.ONE_BY_ONE;
        worker.handOut = new HandOut<>(tasks.get(0).queue().partition, tasks, oneByOne, now);
        return true;
    }

    private @Nullable List<Task<K, V>> takeRetry(Worker<K, V> worker) {
        for (int i = 0; i < worker.retries.size(); i++) {
            if (buffer.isOpen(worker.retries.get(i).queue().partition)) {
                return List.of(worker.retries.remove(i));
            }
        }
        return null;
    }

    /** Takes no more than a worker's share of the keys, and then those keys' further records. */
    private List<Task<K, V>> take(KeyQueue<K, V> first, long floor) {
        PartitionQueue<K, V> partition = first.partition;
        int size = plan.delivery() == WorkerPlan.Delivery.SINGLE
                ? 1
                : Math.min(sizer.size(), plan.client().maxPollRecords());
        if (size == 1) {
            return List.of(partition.hold(first));
        }
        int mostKeys = Math.min(size, buffer.keys / workers.size());
        List<Task<K, V>> tasks = new ArrayList<>();
        for (KeyQueue<K, V> key = first; key != null; ) {
            tasks.add(partition.hold(key));
            key = tasks.size() < mostKeys ? partition.ready.pollAbove(floor) : null;
        }
        for (int i = 0; i < tasks.size() && tasks.size() < size; i++) {
            KeyQueue<K, V> key = tasks.get(i).queue();
            if (key.waiting > 0) {
                tasks.add(partition.hold(key));
            }
        }
        tasks.sort(Comparator.comparingLong(task -> task.offset));
        return tasks;
    }

    /** Books what the worker did with its hand-out. Call it on the worker's thread, once no call is running. */
    void settle(Worker<K, V> worker, long now) {
        HandOut<K, V> handOut = worker.handOut;
        if (handOut == null) {
            return;
        }
        worker.handOut = null;
        worker.lastCallEndedAt = now;
        int begun = takeBackUnclaimed(handOut);
        int handled = Math.min(begun, handOut.retryFrom());
        for (int i = begun - 1; i >= handled; i--) {
            retry(worker, handOut, i, i == handled);
        }
        finishUpTo(worker, handOut, Math.min(handled, handOut.acknowledged()));
        for (Task<K, V> task : handOut.tasks.subList(handOut.from, handled)) {
            handOut.partition.release(task);
            if (!task.isVoid()) {
                worker.addUnacknowledged(task);
            }
        }
        workNanos += now - handOut.startedAt;
        if (handled == begun) {
            sizer.completed(begun, now - handOut.startedAt);
        }
        handOut.partition.scheduleWhatFits();
    }

    private int takeBackUnclaimed(HandOut<K, V> handOut) {
        int begun = handOut.close();
        while (handOut.to > begun) {
            giveBack(handOut.partition, handOut.tasks.get(--handOut.to));
        }
        return begun;
    }

    /** The record that failed stays with the worker. The rest of its batch is free for others. */
    private void retry(Worker<K, V> worker, HandOut<K, V> handOut, int index, boolean failed) {
        Task<K, V> task = handOut.tasks.get(index);
        if (task.attempt++ == 1) {
            task.firstStartedAt = handOut.startedAt;
        }
        if (failed && !task.isVoid() && !task.soughtPast) {
            worker.retries.add(task);
        } else {
            giveBack(handOut.partition, task);
        }
    }

    private void giveBack(PartitionQueue<K, V> partition, Task<K, V> task) {
        if (task.soughtPast) {
            partition.finish(task);
        }
        partition.giveBack(task);
    }

    private void finishUpTo(Worker<K, V> worker, HandOut<K, V> handOut, int end) {
        if (handOut.from < end && !worker.unacknowledged.isEmpty()) {
            finishUnacknowledged(worker, handOut.partition.id, Integer.MAX_VALUE);
        }
        for (; handOut.from < end; handOut.from++) {
            Task<K, V> task = handOut.tasks.get(handOut.from);
            finished += handOut.partition.finish(task) ? 1 : 0;
            handOut.partition.release(task);
        }
    }

    /**
     * Takes a commit that is not for the worker's hand-out. As in Kafka, it covers all that was delivered before the record
     * that it names. One that names no record is from before a seek or a rebalance, and counts for nothing.
     */
    void acknowledge(Worker<K, V> worker, TopicPartition id, long offset) {
        Deque<Task<K, V>> open = worker.unacknowledged.get(id);
        if (open == null) {
            return;
        }
        int before = 0;
        for (Task<K, V> task : open) {
            if (task.offset + 1 == offset || task.offset == offset) {
                finishUnacknowledged(worker, id, task.offset == offset ? before : before + 1);
                return;
            }
            before++;
        }
        HandOut<K, V> handOut = worker.handOut;
        if (handOut != null && handOut.partition.id.equals(id) && handOut.tasks.get(0).offset == offset) {
            finishUnacknowledged(worker, id, before);
        }
    }

    private void finishUnacknowledged(Worker<K, V> worker, TopicPartition id, int most) {
        Deque<Task<K, V>> open = worker.unacknowledged.get(id);
        PartitionQueue<K, V> partition = buffer.partition(id);
        if (open == null || partition == null) {
            return;
        }
        for (int i = 0; i < most && !open.isEmpty(); i++) {
            finished += partition.finish(open.remove()) ? 1 : 0;
        }
        if (open.isEmpty()) {
            worker.unacknowledged.remove(id);
        }
        partition.scheduleWhatFits();
    }

    /** Frees the records that are in one hand-out with a slow one, before or after it. */
    void reclaimOverdue(long now) {
        for (Worker<K, V> worker : workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut != null && now - handOut.startedAt >= OVERDUE) {
                reclaim(worker, handOut);
            }
        }
    }

    private void reclaim(Worker<K, V> worker, HandOut<K, V> handOut) {
        if (plan.delivery() == WorkerPlan.Delivery.ONE_BY_ONE) {
            finishUpTo(worker, handOut, takeBackUnclaimed(handOut) - 1);
        }
    }

    /** Lets no worker begin another record of a partition that is being paused, sought or revoked. */
    void reclaim(PartitionQueue<K, V> partition) {
        for (Worker<K, V> worker : workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut != null && handOut.partition == partition) {
                reclaim(worker, handOut);
            }
        }
    }

    void reclaimAll() {
        for (Worker<K, V> worker : workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut != null) {
                reclaim(worker, handOut);
            }
        }
    }

    /**
     * The client has been sought by someone who is not at work in the partition, and so stands after the last record handed
     * out. A seek forward from there, or to just after a failing record, is the way to pass over that record.
     */
    void seekFromOutside(PartitionQueue<K, V> partition, long target) {
        for (Worker<K, V> worker : workers) {
            List<Task<K, V>> held = new ArrayList<>(worker.retries);
            if (worker.handOut != null) {
                reclaim(worker, worker.handOut);
                held.addAll(worker.handOut.unsettled());
            }
            held.stream()
                    .filter(task -> task.queue().partition == partition)
                    .forEach(task -> task.soughtPast |= target >= partition.handedOutEnd || target == task.offset + 1);
        }
        seek(partition, partition.handedOutEnd, target);
    }

    /**
     * The client has been sought to {@code target}, by someone who was at {@code position}. Records from the target on
     * will come again. Those from the position up to the target are passed over, and earlier ones are still due.
     */
    void seek(PartitionQueue<K, V> partition, long position, long target) {
        reclaim(partition);
        for (Worker<K, V> worker : workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut != null && handOut.partition == partition) {
                handOut.sought = true;
                handOut.unsettled().forEach(task -> soughtWhileHeld(task, target));
            }
            for (Iterator<Task<K, V>> retries = worker.retries.iterator(); retries.hasNext(); ) {
                Task<K, V> task = retries.next();
                if (task.queue().partition == partition && soughtWhileHeld(task, target)) {
                    retries.remove();
                    giveBack(partition, task);
                }
            }
            worker.unacknowledged.computeIfPresent(partition.id, (id, open) -> {
                open.removeIf(task -> task.offset >= target);
                return open.isEmpty() ? null : open;
            });
        }
        partition.seek(position, target);
    }

    /** Returns true if the record need not be tried again. */
    private static boolean soughtWhileHeld(Task<?, ?> task, long target) {
        if (task.offset >= target) {
            task.entry = null;
        }
        return task.isVoid() || task.soughtPast;
    }

    /** Gives up a partition. Whatever is still running for it counts for nothing. */
    void remove(PartitionQueue<K, V> partition) {
        seek(partition, END, BEGINNING);
        for (Worker<K, V> worker : workers) {
            if (worker.handOut != null && worker.handOut.partition == partition) {
                worker.handOut.abandoned = true;
            }
        }
        buffer.unassign(partition);
    }

    WorkersView.Snapshot snapshot(IntFunction<Thread> threadOfWorker) {
        List<WorkersView.Call> calls = new ArrayList<>();
        for (Worker<K, V> worker : workers) {
            if (worker.handOut != null) {
                calls.add(worker.handOut.view(worker.number, threadOfWorker.apply(worker.number)));
            }
        }
        calls.sort((one, other) -> Long.signum(one.startedAt() - other.startedAt()));
        List<WorkersView.Partition> partitions = buffer.partitions().stream()
                .map(partition -> partition.view(buffer.isFull(partition)))
                .toList();
        return new WorkersView.Snapshot(workers.size(), calls, partitions, finished, workNanos);
    }
}
