package io.github.kafkawatchdog.internal.workers.schedule;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The waiting records of one key of one partition, in offset order. Only one worker at a time holds any of the key's. */
final class KeyQueue<K, V> {

    final PartitionQueue<K, V> partition;
    final @Nullable Object key;

    /** How many records the partition had scheduled before this key's first. */
    final long scheduledBefore;

    long scheduled;
    int waiting;

    /** How many of the key's records are in a hand-out, or wait for a retry. */
    int taken;

    private @Nullable Task<K, V> first;
    private @Nullable Task<K, V> last;

    /** The delivered records from the first that is not acknowledged, or null if there is none. */
    private @Nullable Deque<Task<K, V>> open;

    KeyQueue(PartitionQueue<K, V> partition, @Nullable Object key, long scheduledBefore) {
        this.partition = partition;
        this.key = key;
        this.scheduledBefore = scheduledBefore;
    }

    boolean isReady() {
        return taken == 0 && waiting > 0;
    }

    int size() {
        return taken + waiting;
    }

    boolean hasOpen() {
        return open != null;
    }

    /** Takes a record whose call has ended without an acknowledgment. */
    void leaveOpen(Task<K, V> task) {
        if (key != null) {
            open = open != null ? open : new ArrayDeque<>(2);
            open.add(task);
        }
    }

    /** Passes on every record that is now acknowledged together with all before it. */
    void acknowledge(Task<K, V> task, Consumer<Task<K, V>> finish) {
        Deque<Task<K, V>> delivered = Objects.requireNonNull(open);
        if (task.offset > delivered.getLast().offset) {
            delivered.add(task);
        }
        while (!delivered.isEmpty() && delivered.getFirst().finished) {
            finish.accept(delivered.remove());
        }
        open = delivered.isEmpty() ? null : delivered;
    }

    void forget(Task<K, V> task) {
        if (open != null && open.removeLastOccurrence(task) && open.isEmpty()) {
            open = null;
        }
    }

    /** Whether a record of this key has finished, and waits for this one so that it can be committed. */
    boolean hasLaterThan(Task<K, V> task) {
        return open != null && open.getLast() != task;
    }

    void dropOpenFrom(long offset) {
        if (open != null) {
            open.removeIf(task -> task.offset >= offset);
            open = open.isEmpty() ? null : open;
        }
    }

    long firstOffset() {
        return Objects.requireNonNull(first).offset;
    }

    void addLast(Task<K, V> task) {
        if (last == null) {
            first = task;
        } else {
            last.nextOfKey = task;
        }
        last = task;
        waiting++;
    }

    void addFirst(Task<K, V> task) {
        task.nextOfKey = first;
        first = task;
        if (last == null) {
            last = task;
        }
        waiting++;
    }

    Task<K, V> removeFirst() {
        Task<K, V> task = Objects.requireNonNull(first);
        first = task.nextOfKey;
        task.nextOfKey = null;
        if (first == null) {
            last = null;
        }
        waiting--;
        return task;
    }

    void removeIf(Predicate<Task<K, V>> unwanted) {
        for (int left = waiting; left > 0; left--) {
            Task<K, V> task = removeFirst();
            if (!unwanted.test(task)) {
                addLast(task);
            }
        }
    }
}
