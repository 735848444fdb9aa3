package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One partition's fetched records, by key.
 *
 * <p>It outlives the assignment while a worker still has one of its records. That record is stale, but holds its key, so
 * that if the partition comes back the key's records still do not overlap.
 */
final class PartitionQueue<K, V> {

    /** Unacknowledged records keep only their offsets in memory, but a listener may never acknowledge any. */
    private static final int MAX_UNACKNOWLEDGED = 250_000;

    final TopicPartition id;
    final ReadyKeys<K, V> ready = new ReadyKeys<>();

    UnfinishedOffsets offsets;

    /** Its revocation is waiting for the calls in flight. */
    boolean leaving;

    /** By the application. */
    boolean paused;

    /** Whether the client has been told to pause it for want of room. */
    boolean fetchPaused;

    boolean inRotation;

    /** Whether a record has been handed out since the container last asked, for its idle events. */
    boolean active;

    /** Whether any record has been fetched under this assignment. */
    boolean fetched;

    /** Whether the client has been sought, and nothing has been fetched since. */
    boolean awaitingFetchAfterSeek;

    /** The offset after the highest that has been handed out. */
    long handedOutEnd;

    /** What {@link #handedOutEnd} was before a seek back, and the first unfinished offset that the seek dropped. */
    long rewoundFrom;

    private long droppedFrom = Long.MAX_VALUE;

    // Records that are kept in memory: waiting, or with a worker.
    int records;
    long bytes;

    private final RecordBuffer<K, V> buffer;
    private final Map<Object, KeyQueue<K, V>> keys = new HashMap<>();

    /** The end of the last poll, if the commit metadata has no room to list it yet. */
    private final Deque<Task<K, V>> heldBack = new ArrayDeque<>();

    private int held;
    private long scheduled;
    private @Nullable KeyQueue<K, V> hottest;

    PartitionQueue(TopicPartition id, RecordBuffer<K, V> buffer) {
        this.id = id;
        this.buffer = buffer;
        this.offsets = new UnfinishedOffsets(id);
    }

    /** Whether this offset, fetched next, shows that the client has reset its position to an earlier one. */
    boolean isBehind(long offset) {
        return heldBack.isEmpty() ? offsets.isBehind(offset) : offset <= heldBack.getLast().offset;
    }

    void add(List<Task<K, V>> tasks) {
        fetched = true;
        awaitingFetchAfterSeek = false;
        for (Task<K, V> task : tasks) {
            count(task, 1);
            heldBack.add(task);
        }
        scheduleWhatFits();
    }

    void scheduleWhatFits() {
        // If only unacknowledged records fill the metadata, it takes a later record's acknowledgment to make room.
        boolean stuck = records == heldBack.size() && offsets.size() < MAX_UNACKNOWLEDGED;
        while (!heldBack.isEmpty() && (stuck || offsets.hasRoomFor(heldBack.getFirst().offset, buffer.listBits()))) {
            Task<K, V> task = heldBack.removeFirst();
            if (offsets.skipIfFinishedEarlier(task.record())) {
                count(task, -1);
            } else {
                schedule(task);
            }
        }
    }

    private void schedule(Task<K, V> task) {
        KeyQueue<K, V> queue = task.key != null ? keys.get(task.key) : null;
        if (queue == null) {
            queue = new KeyQueue<>(this, task.key, scheduled);
            buffer.keys++;
            if (task.key != null) {
                keys.put(task.key, queue);
            }
        }
        task.entry = offsets.add(task.record());
        task.joined(queue);
        queue.addLast(task);
        queue.scheduled++;
        scheduled++;
        buffer.waiting++;
        if (queue.size() == 1) {
            buffer.addReady(queue);
        }
        if (task.key != null && (hottest == null || queue.size() > hottest.size())) {
            hottest = queue;
        }
    }

    /** Takes the key's next record for a worker. */
    Task<K, V> hold(KeyQueue<K, V> queue) {
        Task<K, V> task = queue.removeFirst();
        queue.held++;
        held++;
        active = true;
        buffer.waiting--;
        handedOutEnd = Math.max(handedOutEnd, task.offset + 1);
        return task;
    }

    /** Makes a held record wait again. Give back a key's later records before its earlier ones. */
    void giveBack(Task<K, V> task) {
        if (task.isStale()) {
            release(task);
        } else {
            task.queue().addFirst(task);
            buffer.waiting++;
            letGo(task.queue());
        }
    }

    /** Passes over a held record. */
    void skip(Task<K, V> task) {
        finishNow(task);
        release(task);
    }

    /** A held record will not be delivered again, so its key may go on. It has not finished until {@link #finish}. */
    void release(Task<K, V> task) {
        count(task, -1);
        letGo(task.queue());
    }

    /**
     * Takes an acknowledged record, and returns false if it is stale. It finishes only with its key's earlier ones, or a
     * restart would repeat those after it.
     */
    boolean finish(Task<K, V> task) {
        if (task.isStale()) {
            return false;
        }
        KeyQueue<K, V> queue = task.queue();
        if (queue.hasOpen()) {
            queue.acknowledge(task, this::finishNow);
            forgetIfEmpty(queue);
        } else {
            finishNow(task);
        }
        return true;
    }

    private void finishNow(Task<K, V> task) {
        UnfinishedOffsets.Entry entry = task.entry;
        if (entry != null) {
            offsets.finish(entry);
            task.entry = null;
        }
    }

    private void letGo(KeyQueue<K, V> queue) {
        queue.held--;
        held--;
        if (queue.isReady()) {
            buffer.addReleased(queue);
        } else {
            forgetIfEmpty(queue);
        }
    }

    private void forgetIfEmpty(KeyQueue<K, V> queue) {
        if (queue.size() == 0 && !queue.hasOpen()) {
            buffer.keys--;
            keys.remove(queue.key);
        }
    }

    /**
     * Drops the waiting records from {@code target} on, which will be fetched again, and passes over those from
     * {@code position} up to it. Earlier ones are still due. The caller sees to the records that workers hold.
     */
    void seek(long position, long target) {
        if (target < handedOutEnd) {
            long earlier = firstUnhandledAfterRewind();
            droppedFrom = Math.min(earlier, offsets.firstUnfinishedFrom(target));
            rewoundFrom = Math.max(rewoundFrom, handedOutEnd);
        } else if (target > rewoundFrom) {
            droppedFrom = Long.MAX_VALUE;
        }
        while (!heldBack.isEmpty() && heldBack.getLast().offset >= Math.min(position, target)) {
            count(heldBack.removeLast(), -1);
        }
        buffer.demoteUrgent();
        List<KeyQueue<K, V>> all = ready.removeAll();
        keys.values().stream().filter(queue -> !queue.isReady()).forEach(all::add);
        for (KeyQueue<K, V> queue : all) {
            queue.removeIf(task -> dropIfSoughtAway(task, position, target));
            queue.dropOpenFrom(target);
            if (queue.isReady()) {
                buffer.addReady(queue);
            }
            forgetIfEmpty(queue);
        }
        offsets.sought(target);
        handedOutEnd = Math.min(handedOutEnd, target);
        awaitingFetchAfterSeek = true;
    }

    /** The first record that a seek back has dropped unhandled, and that is not handled yet, or {@link Long#MAX_VALUE}. */
    long firstUnhandledAfterRewind() {
        long first = Math.max(droppedFrom, offsets.resumeOffset());
        return first < rewoundFrom ? first : Long.MAX_VALUE;
    }

    private boolean dropIfSoughtAway(Task<K, V> task, long position, long target) {
        if (task.offset < Math.min(position, target)) {
            return false;
        }
        if (task.offset < target) {
            finishNow(task);
        }
        count(task, -1);
        buffer.waiting--;
        return true;
    }

    /** Starts afresh for the next assignment. Call it after a seek to the beginning has emptied it. */
    void unassign() {
        offsets = new UnfinishedOffsets(id);
        leaving = paused = fetchPaused = fetched = awaitingFetchAfterSeek = false;
        handedOutEnd = rewoundFrom = 0;
    }

    private void count(Task<K, V> task, int sign) {
        records += sign;
        bytes += (long) sign * task.bytes;
        buffer.records += sign;
        buffer.bytes += (long) sign * task.bytes;
    }

    boolean isHoldingBack() {
        return !heldBack.isEmpty();
    }

    int unfinished() {
        return offsets.size() + heldBack.size();
    }

    WorkersView.Partition view(boolean blocked) {
        KeyQueue<K, V> key = hottest != null && hottest.size() > 0 ? hottest : null;
        return new WorkersView.Partition(
                id,
                unfinished(),
                records - held,
                bytes,
                offsets.firstUnfinished(),
                -1,
                offsets.finishedAhead(),
                blocked ? WorkersView.Bound.MEMORY : WorkersView.Bound.NONE,
                paused,
                leaving,
                !ready.isEmpty(),
                key != null ? key.size() : 0,
                key != null ? (double) key.scheduled / (scheduled - key.scheduledBefore) : 0);
    }
}
