package io.github.kafkawatchdog.internal.container.workers;

import java.time.Duration;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;
import org.springframework.util.ClassUtils;
import reactor.core.publisher.Mono;

/**
 * A listener method, as workers call it: the future that it returns is waited for, and its failure thrown, so that the
 * record's key is held until the work is done. On any other thread it is the method itself, whose failures are
 * counted, unless an operator has given the record up.
 */
final class ObservedHandlerMethod extends InvocableHandlerMethod {

    private static final Duration LOOK_AGAIN = Duration.ofMillis(200);
    private static final boolean HAS_REACTOR =
            ClassUtils.isPresent("reactor.core.publisher.Mono", ObservedHandlerMethod.class.getClassLoader());

    private final InvocableHandlerMethod method;

    ObservedHandlerMethod(InvocableHandlerMethod method) {
        super(method);
        this.method = method;
    }

    @Override
    public @Nullable Object invoke(Message<?> message, @Nullable Object... provided) throws Exception {
        ListenerGate<?, ?> gate = ListenerGate.ofThisThread();
        if (gate == null) {
            return FailedCalls.invoke(method, message, provided);
        }
        gate.methodReached();
        Object result;
        CompletableFuture<?> future;
        try {
            result = method.invoke(message, provided);
            future = HAS_REACTOR ? Reactor.futureOf(result) : futureOf(result);
            result = future != null ? await(future, gate) : result;
        } catch (Exception e) {
            gate.leaveAdapterIfRecordIsLost();
            throw e;
        }
        if (result != null) {
            gate.leaveAdapterIfRecordIsLost();
        }
        gate.methodReturned(future != null, FailedCalls.sizeOfBatch(message, provided) == 0);
        return future != null ? CompletableFuture.completedFuture(result) : result;
    }

    private static @Nullable CompletableFuture<?> futureOf(@Nullable Object result) {
        return result instanceof CompletableFuture<?> future ? future : null;
    }

    private static @Nullable Object await(CompletableFuture<?> future, ListenerGate<?, ?> gate) throws Exception {
        boolean interrupted = false;
        try {
            while (future.isDone() || !gate.calls.isForsaken()) {
                try {
                    return future.get(LOOK_AGAIN.toNanos(), TimeUnit.NANOSECONDS);
                } catch (java.util.concurrent.TimeoutException stillRunning) {
                    // Checked again.
                } catch (InterruptedException e) {
                    // The future goes on regardless, and its key must stay held.
                    interrupted = true;
                }
            }
            throw new CancellationException("The container has stopped waiting for this future.");
        } catch (ExecutionException e) {
            throw e.getCause() instanceof Exception failure ? failure : e;
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Loaded only if Reactor is there. A Kotlin function that suspends returns a {@code Mono} too. */
    private static final class Reactor {
        static @Nullable CompletableFuture<?> futureOf(@Nullable Object result) {
            return result instanceof Mono<?> mono ? mono.toFuture() : ObservedHandlerMethod.futureOf(result);
        }
    }
}
