package io.github.kafkawatchdog.internal.workers;

import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** Calls that workers need made on the real client, which only the pump's thread may use. At most one a worker waits. */
final class PumpRequests {

    private final Queue<FutureTask<?>> waiting = new ConcurrentLinkedQueue<>();
    private final Runnable callPump;
    private volatile boolean closed;

    PumpRequests(Runnable callPump) {
        this.callPump = callPump;
    }

    /** Returns or throws what the call did on the pump's thread. */
    <T extends @Nullable Object> T ask(Supplier<T> call) {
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
            return request.get();
        } catch (InterruptedException e) {
            request.cancel(false);
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException thrown ? thrown : new KafkaException(e.getCause());
        }
    }

    /** Answers those that are waiting now, and not those that come meanwhile, so that the pump gets back to its poll. */
    void answer() {
        for (int left = waiting.size(); left > 0; left--) {
            waiting.remove().run();
        }
    }

    void close() {
        closed = true;
        answer();
    }
}
