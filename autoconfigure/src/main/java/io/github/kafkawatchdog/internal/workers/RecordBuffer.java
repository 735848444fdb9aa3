package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * All of one consumer's fetched records: which key goes next, and which partitions have room for more.
 *
 * <p>Partitions take turns. The exception is a key with more than a worker's share of all that waits: it will finish last
 * whatever the others do, so it goes first. No more keys can be that long than there are workers, so none starves.
 */
final class RecordBuffer<K, V> {

    /** Each is shared evenly among the assigned partitions. A partition can pass its share by one poll. */
    record Bounds(int records, long bytes) {
        static final Bounds DEFAULT = new Bounds(30_000, 32 << 20);
    }

    /** So that a broker with a very low limit on metadata costs repeats after a restart, and not all parallel work. */
    private static final int MIN_LIST_BITS = 2048;

    // Divisors of a share.
    private static final int WHOLE = 1;
    private static final int HALF = 2;

    // Totals, which the partitions keep up to date.
    int records;
    long bytes;
    int waiting;
    int keys;

    /** The most that a commit's metadata may list. */
    int metadataBits = UnfinishedOffsets.MAX_BITS;

    private final int workers;
    private final Bounds bounds;
    private final Predicate<TopicPartition> mayRun;

    private final Map<TopicPartition, PartitionQueue<K, V>> assigned = new LinkedHashMap<>();

    /** Partitions that have gone while a worker still had a record of theirs. */
    private final Map<TopicPartition, PartitionQueue<K, V>> gone = new HashMap<>();

    private final Deque<PartitionQueue<K, V>> rotation = new ArrayDeque<>();
    private final Deque<KeyQueue<K, V>> urgent = new ArrayDeque<>();

    /** Nothing of a partition is handed out while {@code mayRun} is false for it. */
    RecordBuffer(int workers, Bounds bounds, Predicate<TopicPartition> mayRun) {
        this.workers = workers;
        this.bounds = bounds;
        this.mayRun = mayRun;
    }

    void assign(TopicPartition id) {
        PartitionQueue<K, V> known = gone.remove(id);
        assigned.computeIfAbsent(id, it -> known != null ? known : new PartitionQueue<>(id, this));
    }

    void unassign(PartitionQueue<K, V> partition) {
        partition.unassign();
        assigned.remove(partition.id);
        gone.put(partition.id, partition);
        gone.values().removeIf(it -> it.records == 0);
    }

    @Nullable
    PartitionQueue<K, V> partition(TopicPartition id) {
        return assigned.get(id);
    }

    Collection<PartitionQueue<K, V>> partitions() {
        return assigned.values();
    }

    Set<TopicPartition> assignment() {
        return Set.copyOf(assigned.keySet());
    }

    int listBits() {
        return Math.max(MIN_LIST_BITS, metadataBits);
    }

    void addReady(KeyQueue<K, V> key) {
        key.partition.ready.add(key);
        enterRotation(key.partition);
    }

    /** Takes a key that a worker has just let go of. */
    void addReleased(KeyQueue<K, V> key) {
        if ((long) key.waiting * workers > waiting) {
            urgent.add(key);
        } else {
            addReady(key);
        }
    }

    void demoteUrgent() {
        while (!urgent.isEmpty()) {
            addReady(urgent.remove());
        }
    }

    void enterRotation(PartitionQueue<K, V> partition) {
        if (!partition.inRotation) {
            partition.inRotation = true;
            rotation.add(partition);
        }
    }

    boolean isOpen(PartitionQueue<K, V> partition) {
        return !partition.paused && !partition.leaving && mayRun.test(partition.id);
    }

    /** False means that no key is ready. True does not promise one. */
    boolean mayHaveReady() {
        return !urgent.isEmpty() || !rotation.isEmpty();
    }

    /** Removes the key that goes next, of those whose next record is above the given offset for its partition. */
    @Nullable
    KeyQueue<K, V> pollReady(ToLongFunction<PartitionQueue<K, V>> above) {
        while (!urgent.isEmpty()) {
            KeyQueue<K, V> key = urgent.remove();
            if (isOpen(key.partition) && key.firstOffset() > above.applyAsLong(key.partition)) {
                return key;
            }
            addReady(key);
        }
        for (int left = rotation.size(); left > 0; left--) {
            PartitionQueue<K, V> partition = rotation.remove();
            KeyQueue<K, V> key = isOpen(partition) ? partition.ready.pollAbove(above.applyAsLong(partition)) : null;
            partition.inRotation = false;
            if (!partition.ready.isEmpty() && !partition.paused) {
                enterRotation(partition);
            }
            if (key != null) {
                return key;
            }
        }
        return null;
    }

    /** Whether the partition has used up its share, or the room in its commit's metadata. */
    boolean isFull(PartitionQueue<K, V> partition) {
        return partition.isHoldingBack() || holdsShare(partition, WHOLE);
    }

    /** With many partitions, a poll past each share could far exceed the bounds. That is allowed only to feed idle workers. */
    boolean mayFetch(PartitionQueue<K, V> partition) {
        boolean roomInAll = records < bounds.records() && bytes < bounds.bytes();
        return !isFull(partition) && (roomInAll || !mayHaveReady());
    }

    /** Whether a partition that was paused for want of room should be fetched again at once. */
    boolean isRunningLow(PartitionQueue<K, V> partition) {
        return partition.fetchPaused && !partition.paused && !holdsShare(partition, HALF) && mayFetch(partition);
    }

    private boolean holdsShare(PartitionQueue<K, V> partition, int divisor) {
        long shares = (long) assigned.size() * divisor;
        return partition.records * shares >= bounds.records() || partition.bytes * shares >= bounds.bytes();
    }
}
