package io.github.kafkawatchdog.internal.workers;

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

    /** Removes the oldest key, or the other queue's oldest if only that is above the given offset. */
    @Nullable
    KeyQueue<K, V> pollAbove(long offset) {
        long inQueue = firstAbove(inOrder, offset);
        long inHeap = firstAbove(older, offset);
        if (inQueue == inHeap) {
            return null;
        }
        return inQueue < inHeap ? inOrder.poll() : older.poll();
    }

    private long firstAbove(Queue<KeyQueue<K, V>> keys, long offset) {
        KeyQueue<K, V> first = keys.peek();
        return first != null && first.firstOffset() > offset ? first.firstOffset() : Long.MAX_VALUE;
    }

    List<KeyQueue<K, V>> removeAll() {
        List<KeyQueue<K, V>> all = new ArrayList<>(inOrder);
        all.addAll(older);
        inOrder.clear();
        older.clear();
        return all;
    }
}
