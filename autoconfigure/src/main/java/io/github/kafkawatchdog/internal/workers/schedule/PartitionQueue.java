package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One partition's fetched records, by key.
 *
 * <p>It outlives the assignment while a worker still has one of its records. That record is stale, but holds its key, so
 * that if the partition comes back the key's records still do not overlap.
 */
public final class PartitionQueue<K, V> {

    public static final long NOWHERE = -1;

    /** Acknowledged records can wait behind an unacknowledged one of their key. */
    private static final int MOST_LISTED = 50_000;

    public final TopicPartition id;
    public UnfinishedOffsets offsets;

    /** Its revocation is waiting for the calls in flight. */
    public volatile boolean leaving;

    /** By the application. */
    public boolean paused;

    /** Whether the client has been told to pause it. */
    public boolean fetchPaused;

    /** Whether a record has been handed out since the container last asked, for its idle events. */
    public boolean active;

    /** Whether any record has been fetched under this assignment. */
    public boolean fetched;

    /** Whether the client has been sought, and nothing has been fetched since. */
    public boolean awaitsFetchAfterSeek;

    /** Where the client must be sought before it fetches again. */
    public long clientSeek = NOWHERE;

    /** The offset after the last that was fetched, or where a seek has put the client since. */
    public long position = NOWHERE;

    /** The offset that the application has stored, if a seek there went to the commit instead. */
    public long storedOffset = NOWHERE;

    final PausedJobs.OfPartition<K, V> jobs = new PausedJobs.OfPartition<>();

    final ReadyKeys<K, V> ready = new ReadyKeys<>();
    boolean inRotation;

    /** A seek from outside a call, which waits for the calls in flight. */
    Seeks.@Nullable Request requestedSeek;

    int rewinds;
    boolean hasAbandonedRecords;

    /** The offset after the highest that has been handed out since the last seek back, and ever. */
    long handedOutEnd;

    long furthestHandedOut;

    /** The worker whose next acknowledgment covers records of this partition. */
    @Nullable
    Worker<K, V> awaitsAckFrom;

    // Records that are kept in memory, and those of them that are in a hand-out or wait for a retry.
    int records;
    long bytes;
    int taken;

    private final RecordBuffer<K, V> buffer;
    private final Map<Object, KeyQueue<K, V>> keys = new HashMap<>();

    /** The end of the last poll, if the commit metadata has no room to list it yet. */
    private final Deque<Task<K, V>> unlisted = new ArrayDeque<>();

    private long scheduled;
    private @Nullable KeyQueue<K, V> hottest;

    PartitionQueue(TopicPartition id, RecordBuffer<K, V> buffer) {
        this.id = id;
        this.buffer = buffer;
        this.offsets = new UnfinishedOffsets(id);
    }

    void add(Task<K, V> task) {
        fetched = true;
        awaitsFetchAfterSeek = false;
        position = task.offset + 1;
        count(task, 1);
        unlisted.add(task);
    }

    void scheduleWhatFits() {
        // If only unacknowledged records fill the metadata, it takes a later record's acknowledgment to make room.
        boolean needsLaterRecord = records == unlisted.size() && offsets.size() < MOST_LISTED;
        while (!unlisted.isEmpty()
                && (needsLaterRecord || offsets.hasRoomFor(unlisted.getFirst().offset, buffer.listBits()))) {
            Task<K, V> task = unlisted.removeFirst();
            ConsumerRecord<K, V> record = Objects.requireNonNull(task.fetched());
            if (offsets.skipIfFinishedEarlier(record)) {
                count(task, -1);
            } else {
                task.entry = offsets.add(record);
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
    Task<K, V> take(KeyQueue<K, V> queue) {
        Task<K, V> task = queue.removeFirst();
        queue.taken++;
        taken++;
        buffer.waiting--;
        handedOutEnd = Math.max(handedOutEnd, task.offset + 1);
        furthestHandedOut = Math.max(furthestHandedOut, handedOutEnd);
        return task;
    }

    /** Makes a taken record wait again. Give back a key's later records before its earlier ones. */
    void giveBack(Task<K, V> task) {
        if (task.stale) {
            release(task);
        } else {
            task.acknowledged = false;
            task.queue().addFirst(task);
            buffer.waiting++;
            letGo(task.queue());
        }
    }

    /** A taken record will not be delivered again, so its key may go on. It has not finished until {@link #finish}. */
    void release(Task<K, V> task) {
        count(task, -1);
        task.dropRecord();
        letGo(task.queue());
    }

    /**
     * Finishes a record, and returns false if it is stale or had finished. It is committed only with its key's earlier
     * ones, or a restart would repeat those after it.
     */
    boolean finish(Task<K, V> task) {
        if (task.stale || task.finished) {
            return false;
        }
        task.finished = true;
        if (task.open) {
            jobs.open.remove(task);
        }
        task.open = false;
        KeyQueue<K, V> queue = task.queue();
        if (queue.hasOpen()) {
            queue.acknowledge(task, this::letCommitPass);
            forgetIfEmpty(queue);
        } else {
            letCommitPass(task);
        }
        return true;
    }

    private void letCommitPass(Task<K, V> task) {
        UnfinishedOffsets.Entry entry = task.entry;
        if (entry != null) {
            offsets.finish(entry);
            task.entry = null;
        }
    }

    /** Stops keeping an unacknowledged record, for which an earlier one now stands. */
    void forget(Task<K, V> task) {
        offsets.forget(Objects.requireNonNull(task.entry));
        task.entry = null;
        task.open = false;
        task.queue().forget(task);
        if (task.key != null) {
            forgetIfEmpty(task.queue());
        }
    }

    private void letGo(KeyQueue<K, V> queue) {
        queue.taken--;
        taken--;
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

    /** Drops the waiting records from this offset on, to be fetched again. The caller sees to those that are taken. */
    void rewind(long target) {
        removeWaiting(task -> task.offset >= target, target);
        jobs.open.removeIf(task -> task.offset >= target);
        offsets.sought(target);
        handedOutEnd = Math.min(handedOutEnd, target);
        position = target;
        awaitsFetchAfterSeek = true;
        rewinds++;
    }

    /** Passes over the records before this offset that are beyond all that workers have had. */
    void skipTo(long target) {
        removeWaiting(
                task -> {
                    boolean skipped = task.offset >= handedOutEnd && task.offset < target;
                    if (skipped) {
                        letCommitPass(task);
                    }
                    return skipped;
                },
                Long.MAX_VALUE);
        scheduleWhatFits();
    }

    private void removeWaiting(Predicate<Task<K, V>> unwanted, long dropOpenFrom) {
        unlisted.removeIf(task -> {
            boolean removed = unwanted.test(task);
            count(task, removed ? -1 : 0);
            return removed;
        });
        buffer.demoteUrgent();
        List<KeyQueue<K, V>> all = ready.removeAll();
        keys.values().stream().filter(queue -> !queue.isReady()).forEach(all::add);
        for (KeyQueue<K, V> queue : all) {
            queue.removeIf(task -> {
                boolean removed = unwanted.test(task);
                count(task, removed ? -1 : 0);
                buffer.waiting -= removed ? 1 : 0;
                return removed;
            });
            queue.dropOpenFrom(dropOpenFrom);
            if (queue.isReady()) {
                buffer.addReady(queue);
            }
            forgetIfEmpty(queue);
        }
    }

    /** Starts afresh for the next assignment. Call it once it has been rewound to its beginning. */
    void unassign() {
        offsets = new UnfinishedOffsets(id);
        leaving = false;
        paused = fetchPaused = fetched = awaitsFetchAfterSeek = hasAbandonedRecords = false;
        clientSeek = position = storedOffset = NOWHERE;
        handedOutEnd = furthestHandedOut = 0;
        requestedSeek = null;
    }

    private void count(Task<K, V> task, int sign) {
        records += sign;
        bytes += (long) sign * task.bytes;
        buffer.bytes += (long) sign * task.bytes;
    }

    boolean isHoldingBack() {
        return !unlisted.isEmpty();
    }

    public int unfinished() {
        return offsets.size() + unlisted.size();
    }

    WorkersView.Partition view(WorkersView.Bound bound) {
        KeyQueue<K, V> key = hottest != null && hottest.size() > 0 ? hottest : null;
        return new WorkersView.Partition(
                id,
                unfinished(),
                records - taken,
                bytes,
                offsets.firstUnfinished(),
                offsets.firstUnfinishedTimestamp(),
                offsets.finishedAhead(),
                bound,
                paused,
                leaving,
                !ready.isEmpty() || (key != null && key.isReady()),
                key != null ? key.size() : 0,
                key != null ? (double) key.scheduled / (scheduled - key.scheduledBefore) : 0);
    }
}
