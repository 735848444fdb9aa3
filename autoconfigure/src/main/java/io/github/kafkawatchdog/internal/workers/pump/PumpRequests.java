package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/** Calls that workers need made on the real client, which only the pump's thread may use. At most one a worker waits. */
public final class PumpRequests {

    /** As the client's default for a call. The pump may be in a callback that waits for a lock which the worker holds. */
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private static final long LONGEST_TURN = Duration.ofMillis(100).toNanos();

    private final Queue<FutureTask<?>> waiting = new ConcurrentLinkedQueue<>();
    private final Runnable callPump;
    private final Ticker ticker;
    private volatile boolean closed;

    PumpRequests(Runnable callPump, Ticker ticker) {
        this.ticker = ticker;
        this.callPump = callPump;
    }

    /** Returns or throws what the call did on the pump's thread. */
    public <T extends @Nullable Object> T ask(Supplier<T> call) {
        FutureTask<T> request = new FutureTask<>(() -> {
            if (closed) {
                throw new IllegalStateException("This consumer has already been closed.");
            }
            return call.get();
        });
        waiting.add(request);
        if (closed) {
            request.run();
        } else {
            callPump.run();
        }
        try {
            return request.get(TIMEOUT.toNanos(), TimeUnit.NANOSECONDS);
        } catch (java.util.concurrent.TimeoutException e) {
            request.cancel(false);
            throw new TimeoutException(
                    "The consumer's thread did not make a worker's call within " + Formats.time(TIMEOUT));
        } catch (InterruptedException e) {
            request.cancel(false);
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException thrown ? thrown : new KafkaException(e.getCause());
        }
    }

    /** Makes the waiting calls. Slow ones must not keep the pump from polling, so some may be left for its next round. */
    void runWaiting() {
        long start = ticker.nanos();
        while (!waiting.isEmpty()) {
            if (!closed && ticker.nanos() - start > LONGEST_TURN) {
                callPump.run();
                return;
            }
            waiting.remove().run();
        }
    }

    public void close() {
        closed = true;
        runWaiting();
    }
}
