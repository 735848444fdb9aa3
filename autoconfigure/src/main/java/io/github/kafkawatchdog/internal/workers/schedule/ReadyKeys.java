package io.github.kafkawatchdog.internal.workers.schedule;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.PriorityQueue;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/**
 * The keys of one partition that no worker holds, by the offset of their next record. Oldest first keeps the commit close
 * behind the work.
 *
 * <p>Most keys become ready in offset order, as they are fetched, and go to a plain queue. The rest are older, so they are
 * taken first and their heap stays small.
 */
final class ReadyKeys<K, V> {

    private final Deque<KeyQueue<K, V>> inOrder = new ArrayDeque<>();
    private final Queue<KeyQueue<K, V>> older = new PriorityQueue<>(Comparator.comparingLong(KeyQueue::firstOffset));

    void add(KeyQueue<K, V> key) {
        if (inOrder.isEmpty() || inOrder.getLast().firstOffset() < key.firstOffset()) {
            inOrder.add(key);
        } else {
            older.add(key);
        }
    }

    boolean isEmpty() {
        return inOrder.isEmpty() && older.isEmpty();
    }

    int size() {
        return inOrder.size() + older.size();
    }

    @Nullable
    KeyQueue<K, V> pollOldest() {
        KeyQueue<K, V> inQueue = inOrder.peek();
        KeyQueue<K, V> inHeap = older.peek();
        return inHeap == null || (inQueue != null && inQueue.firstOffset() < inHeap.firstOffset())
                ? inOrder.poll()
                : older.poll();
    }

    List<KeyQueue<K, V>> removeAll() {
        List<KeyQueue<K, V>> all = new ArrayList<>(inOrder);
        all.addAll(older);
        inOrder.clear();
        older.clear();
        return all;
    }
}
