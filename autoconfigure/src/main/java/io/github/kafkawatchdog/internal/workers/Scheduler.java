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
 * record stale: its result no longer counts, but it holds its key until its call has ended.
 */
final class Scheduler<K, V> {

    /** A hand-out is sized for a millisecond, so one that is this old contains a slow record. */
    private static final long OVERDUE = Duration.ofMillis(20).toNanos();

    /** An acknowledgment this late may never come, as for a filtered record, and must not keep a worker idle. */
    private static final long ACKNOWLEDGMENT_WAIT = Duration.ofSeconds(1).toNanos();

    final RecordBuffer<K, V> buffer;
    final List<Worker<K, V>> workers;

    final WorkerPlan plan;
    final Seeks<K, V> seeks = new Seeks<>(this);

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
            seeks.move(partition, Seeks.END, first);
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
        int maxKeys = Math.min(size, buffer.keys / workers.size());
        List<Task<K, V>> tasks = new ArrayList<>();
        for (KeyQueue<K, V> key = first; key != null; ) {
            tasks.add(partition.hold(key));
            key = tasks.size() < maxKeys ? partition.ready.pollAbove(floor) : null;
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
            if (!task.isStale()) {
                worker.addUnacknowledged(task);
                task.queue().leaveOpen(task);
            }
            handOut.partition.release(task);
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
        if (failed && !task.isStale() && !task.skippedBySeek) {
            worker.retries.add(task);
        } else {
            giveBack(handOut.partition, task);
        }
    }

    void giveBack(PartitionQueue<K, V> partition, Task<K, V> task) {
        if (task.skippedBySeek) {
            partition.skip(task);
        } else {
            partition.giveBack(task);
        }
    }

    private void finishUpTo(Worker<K, V> worker, HandOut<K, V> handOut, int end) {
        if (handOut.from < end && !worker.unacknowledged.isEmpty()) {
            finishUnacknowledged(worker, handOut.partition.id, Integer.MAX_VALUE, handOut.tasks.get(end - 1).offset);
        }
        for (; handOut.from < end; handOut.from++) {
            Task<K, V> task = handOut.tasks.get(handOut.from);
            finished += handOut.partition.finish(task) ? 1 : 0;
            handOut.partition.release(task);
        }
    }

    /**
     * Takes a commit that is not for the worker's hand-out. It covers the record that it names, and the lower offsets that
     * were delivered before that. One that names no record is from before a seek or a rebalance, and counts for nothing.
     */
    void acknowledge(Worker<K, V> worker, TopicPartition id, long offset) {
        Deque<Task<K, V>> open = worker.unacknowledged.get(id);
        if (open == null) {
            return;
        }
        int before = 0;
        for (Task<K, V> task : open) {
            if (task.offset + 1 == offset || task.offset == offset) {
                finishUnacknowledged(worker, id, before + 1, offset);
                return;
            }
            before++;
        }
        HandOut<K, V> handOut = worker.handOut;
        if (handOut != null && handOut.partition.id.equals(id) && handOut.tasks.get(0).offset == offset) {
            finishUnacknowledged(worker, id, before, offset);
        }
    }

    /** Finishes those of the first {@code count} that lie below the offset. */
    private void finishUnacknowledged(Worker<K, V> worker, TopicPartition id, int count, long below) {
        Deque<Task<K, V>> open = worker.unacknowledged.get(id);
        PartitionQueue<K, V> partition = buffer.partition(id);
        if (open == null || partition == null) {
            return;
        }
        Iterator<Task<K, V>> tasks = open.iterator();
        for (int i = 0; i < count && tasks.hasNext(); i++) {
            Task<K, V> task = tasks.next();
            if (task.offset < below) {
                tasks.remove();
                finished += partition.finish(task) ? 1 : 0;
            }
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

    /** Gives up a partition. Whatever is still running for it counts for nothing. */
    void remove(PartitionQueue<K, V> partition) {
        seeks.move(partition, Seeks.END, Seeks.BEGINNING);
        for (Worker<K, V> worker : workers) {
            if (worker.handOut != null && worker.handOut.partition == partition) {
                worker.handOut.abandoned = true;
            }
        }
        buffer.unassign(partition);
    }

    /** Gives up the records that a worker keeps for another attempt, of a partition that is being revoked. */
    void abandon(Worker<K, V> worker, HandOut<K, V> handOut) {
        finishUpTo(worker, handOut, Math.min(handOut.retryFrom(), handOut.acknowledged()));
        handOut.unsettled().forEach(task -> task.entry = null);
        handOut.abandoned = true;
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
        boolean held = calls.size() == workers.size() && partitions.stream().anyMatch(WorkersView.Partition::ready);
        WorkersView.HeldBy heldBy = held ? WorkersView.HeldBy.WORKERS : WorkersView.HeldBy.NOTHING;
        return new WorkersView.Snapshot(
                new WorkersView.Limit(workers.size(), workers.size(), false, null, heldBy),
                plan.order(),
                calls,
                List.of(),
                partitions,
                new WorkersView.Totals(finished, workNanos, 0, 0, calls.size()),
                null,
                null);
    }
}
