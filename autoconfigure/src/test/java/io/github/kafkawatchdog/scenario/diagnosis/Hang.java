package io.github.kafkawatchdog.scenario.diagnosis;

import io.github.kafkawatchdog.testkit.Wait;
import java.util.concurrent.CompletableFuture;

/** A call that hangs until the test lets it go. After that it returns at once. */
final class Hang implements AutoCloseable {

    private final CompletableFuture<Long> entered = new CompletableFuture<>();
    private final CompletableFuture<Void> released = new CompletableFuture<>();

    void here() {
        entered.complete(System.nanoTime());
        released.join();
    }

    /** Returns the {@link System#nanoTime()} at which the first call began. */
    long awaitEntered() {
        return Wait.result(entered);
    }

    void release() {
        released.complete(null);
    }

    @Override
    public void close() {
        release();
    }
}
