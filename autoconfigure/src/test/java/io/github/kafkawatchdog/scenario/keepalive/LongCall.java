package io.github.kafkawatchdog.scenario.keepalive;

import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One listener call that lasts until the test ends it. Only the first to enter is held. */
final class LongCall implements AutoCloseable {

    /** Past the interval of 4 s, and far enough for a client that nobody polled to have left. */
    private static final Duration PAST_THE_INTERVAL = Duration.ofMillis(5500);

    private final CompletableFuture<Long> began = new CompletableFuture<>();
    private final CompletableFuture<Void> ended = new CompletableFuture<>();

    void enter() {
        if (began.complete(System.nanoTime())) {
            Wait.result(ended);
        }
    }

    void awaitStart() {
        Wait.result(began);
    }

    Duration length() {
        return Duration.ofNanos(System.nanoTime() - Wait.result(began));
    }

    boolean hasOutlastedTheInterval() {
        return length().compareTo(PAST_THE_INTERVAL) >= 0;
    }

    void endOncePastTheInterval() {
        Wait.until("the call to outlast the interval", this::hasOutlastedTheInterval);
        close();
    }

    @Override
    public void close() {
        ended.complete(null);
    }
}
