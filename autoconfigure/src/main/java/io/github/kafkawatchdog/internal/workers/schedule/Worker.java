package io.github.kafkawatchdog.internal.workers.schedule;

import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One worker's place in the scheduler. Guarded by the scheduler's lock. */
public final class Worker<K, V> {

    public final int number;

    @Nullable
    HandOut<K, V> handOut;

    /** How many failed records wait for this worker, since an error handler counts attempts by thread. */
    int ownRetries;

    /** The records that it went on from without an acknowledgment, in the order of their delivery. */
    final Map<PartitionQueue<K, V>, Deque<Task<K, V>>> unacknowledged = new HashMap<>();

    /** Null until its first poll. */
    @Nullable
    Thread thread;

    /** It has seen the stop, and makes no more calls. */
    boolean ended;

    Worker(int number) {
        this.number = number;
    }

    /** Whether there is work that only this worker can do. */
    boolean hasOwnWork() {
        return ownRetries > 0 || !unacknowledged.isEmpty();
    }
}
