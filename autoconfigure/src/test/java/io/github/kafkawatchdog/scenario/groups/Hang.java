package io.github.kafkawatchdog.scenario.groups;

import io.github.kafkawatchdog.testkit.Wait;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;

/** One listener call that does not return until the test says so. */
final class Hang implements AutoCloseable {

    private final AtomicBoolean armed = new AtomicBoolean();
    private final CompletableFuture<Void> begun = new CompletableFuture<>();
    private final CompletableFuture<Void> over = new CompletableFuture<>();

    /** Where the listener may hang. */
    void point() {
        if (armed.compareAndSet(true, false)) {
            begun.complete(null);
            Wait.result(over);
        }
    }

    /** Returns once the listener hangs. */
    void begin() {
        armed.set(true);
        Wait.result(begun);
    }

    void end() {
        over.complete(null);
    }

    @Override
    public void close() {
        end();
    }
}
