package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * All of one consumer's fetched records, and which key goes next.
 *
 * <p>Partitions take turns. The exception is a key with more than a worker's share of all that waits: it will finish last
 * whatever the others do, so it goes first. No more keys can be that long than there are workers, so none starves.
 */
public final class RecordBuffer<K, V> {

    /** So that a broker with a very low limit on metadata costs repeats after a restart, and not all parallel work. */
    private static final int MIN_LIST_BITS = 2048;

    /** The most that a commit's metadata may list. */
    public int metadataBits = UnfinishedOffsets.MAX_BITS;

    // Totals, which the partitions keep up to date.
    long bytes;
    int waiting;
    int keys;

    /** The limit on calls at the last hand-out. */
    int calls = 1;

    /** Whether a partition has one call at a time. Records that were fetched before this was set still have their keys. */
    boolean byPartition;

    private final Predicate<TopicPartition> mayRun;
    private final Map<TopicPartition, PartitionQueue<K, V>> assigned = new LinkedHashMap<>();

    /** Partitions that have gone while a worker still had a record of theirs. */
    private final Map<TopicPartition, PartitionQueue<K, V>> gone = new HashMap<>();

    private final Deque<PartitionQueue<K, V>> rotation = new ArrayDeque<>();
    private final Deque<KeyQueue<K, V>> urgent = new ArrayDeque<>();

    /** Nothing of a partition is handed out while {@code mayRun} is false for it. */
    public RecordBuffer(Predicate<TopicPartition> mayRun) {
        this.mayRun = mayRun;
    }

    public void assign(TopicPartition id) {
        PartitionQueue<K, V> known = gone.remove(id);
        assigned.computeIfAbsent(id, it -> known != null ? known : new PartitionQueue<>(id, this));
    }

    void unassign(PartitionQueue<K, V> partition) {
        partition.unassign();
        assigned.remove(partition.id);
        gone.put(partition.id, partition);
        gone.values().removeIf(it -> it.taken == 0);
    }

    public @Nullable PartitionQueue<K, V> partition(TopicPartition id) {
        return assigned.get(id);
    }

    public Collection<PartitionQueue<K, V>> partitions() {
        return assigned.values();
    }

    /** Those of these partitions that are assigned. */
    public List<PartitionQueue<K, V>> partitions(Collection<TopicPartition> ids) {
        return ids.stream().map(assigned::get).filter(Objects::nonNull).toList();
    }

    int listBits() {
        return Math.max(MIN_LIST_BITS, metadataBits);
    }

    void addReady(KeyQueue<K, V> key) {
        PartitionQueue<K, V> partition = key.partition;
        partition.ready.add(key);
        if (!partition.inRotation) {
            partition.inRotation = true;
            rotation.add(partition);
        }
    }

    /** Takes a key that a worker has just let go of. */
    void addReleased(KeyQueue<K, V> key) {
        if (!byPartition && (long) key.waiting * calls > waiting) {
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

    boolean isOpen(PartitionQueue<K, V> partition) {
        return !partition.leaving
                && partition.requestedSeek == null
                && !partition.offsets.isMarkerUnconfirmed()
                && partition.jobs.open.isEmpty()
                && !isPaused(partition);
    }

    boolean isPaused(PartitionQueue<K, V> partition) {
        return partition.paused || !mayRun.test(partition.id);
    }

    private boolean mayBegin(PartitionQueue<K, V> partition) {
        return (!byPartition || partition.taken == 0) && isOpen(partition);
    }

    /** False means that no key is ready. True does not promise one. */
    boolean mayHaveReady() {
        return !urgent.isEmpty() || !rotation.isEmpty();
    }

    /** How many calls could begin, counted no further than {@code enough}. */
    int ready(int enough) {
        int ready = 0;
        for (KeyQueue<K, V> key : urgent) {
            ready += ready < enough && isOpen(key.partition) ? 1 : 0;
        }
        for (Iterator<PartitionQueue<K, V>> turns = rotation.iterator(); ready < enough && turns.hasNext(); ) {
            PartitionQueue<K, V> partition = turns.next();
            if (!partition.ready.isEmpty() && mayBegin(partition)) {
                ready += byPartition ? 1 : partition.ready.size();
            }
        }
        return Math.min(ready, enough);
    }

    /** Removes the key that goes next to this worker. */
    @Nullable
    KeyQueue<K, V> pollReady(Worker<K, V> worker) {
        while (!urgent.isEmpty()) {
            KeyQueue<K, V> key = urgent.remove();
            if (isOpen(key.partition)) {
                return key;
            }
            addReady(key);
        }
        for (int left = rotation.size(); left > 0; left--) {
            PartitionQueue<K, V> partition = rotation.remove();
            boolean mayTake = !byPartition || partition.awaitsAckFrom == null || partition.awaitsAckFrom == worker;
            KeyQueue<K, V> key = mayTake && mayBegin(partition) ? partition.ready.pollOldest() : null;
            partition.inRotation = !partition.ready.isEmpty();
            if (partition.inRotation) {
                rotation.add(partition);
            }
            if (key != null) {
                return key;
            }
        }
        return null;
    }
}
