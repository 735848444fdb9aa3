package io.github.kafkawatchdog.internal.keepalive;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the client's rule that one of the application's threads uses it at a time. Behind a plain lock, a second thread
 * would wait for a whole poll, where the client throws at once.
 */
final class SingleCaller {

    private static final long BETWEEN_TRIES = Duration.ofMillis(1).toNanos();

    private final Consumer<?, ?> client;
    private final AtomicReference<@Nullable Thread> caller = new AtomicReference<>();

    /** The caller's own. */
    private int depth;

    SingleCaller(Consumer<?, ?> client) {
        this.client = client;
    }

    void enter() {
        Thread current = Thread.currentThread();
        while (caller.get() != current && !caller.compareAndSet(null, current)) {
            // Throws ConcurrentModificationException if the other thread is inside the client, unless that is a mock.
            client.assignment();
            LockSupport.parkNanos(BETWEEN_TRIES);
        }
        depth++;
    }

    void exit() {
        if (--depth == 0) {
            caller.set(null);
        }
    }
}
