package io.github.kafkawatchdog.internal.container;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.ListenerExecutionFailedException;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.adapter.AbstractDelegatingMessageListenerAdapter;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.listener.adapter.RecordMessagingMessageListenerAdapter;
import org.springframework.kafka.support.Acknowledgment;

/**
 * Has a worker wait for the future that a record listener returns, and throw its failure. The record's key is then held
 * until the work is done, and a failure meets the error handler like any other.
 *
 * <p>Left to itself, Spring's adapter acknowledges a failed future, and then reports the failure to whichever container
 * started last. It shows the future only through the acknowledgment that it is given: it asks that whether it commits out
 * of order when it gets a future, and calls it from {@code asyncFailure} when the future fails.
 */
final class AwaitingListener<K, V> extends AbstractDelegatingMessageListenerAdapter<MessageListener<K, V>>
        implements AcknowledgingConsumerAwareMessageListener<K, V>, AsyncRepliesAware {

    private static final Duration BETWEEN_CHECKS = Duration.ofMillis(500);

    /** The adapter reports a failure straight after acknowledging it, unless it is an {@code Error}. */
    private static final Duration FAILURE_WAIT = Duration.ofSeconds(1);

    /** The call whose failure the adapter is about to report on this thread. */
    private static final ThreadLocal<CompletableFuture<Boolean>> FAILING = new ThreadLocal<>();

    private final RecordMessagingMessageListenerAdapter<K, V> adapter;
    private final BooleanSupplier canNoLongerCommit;

    /** Waiting ends once {@code canNoLongerCommit}, which must mean that the record can no longer be committed. */
    AwaitingListener(
            MessageListener<K, V> listener,
            RecordMessagingMessageListenerAdapter<K, V> adapter,
            BooleanSupplier canNoLongerCommit) {
        super(listener);
        this.adapter = adapter;
        this.canNoLongerCommit = canNoLongerCommit;
    }

    /** Returns the adapter inside a record listener whose method returns a future, or null for any other listener. */
    @SuppressWarnings("unchecked")
    static <K, V> @Nullable RecordMessagingMessageListenerAdapter<K, V> adapterOfFutures(@Nullable Object listener) {
        if (listener instanceof DelegatingMessageListener<?> outer) {
            return adapterOfFutures(outer.getDelegate());
        }
        return listener instanceof RecordMessagingMessageListenerAdapter<?, ?> adapter && adapter.isAsyncReplies()
                ? (RecordMessagingMessageListenerAdapter<K, V>) adapter
                : null;
    }

    @Override
    public boolean isAsyncReplies() {
        return false;
    }

    @Override
    public void onMessage(
            ConsumerRecord<K, V> record, @Nullable Acknowledgment acknowledgment, @Nullable Consumer<?, ?> consumer) {
        Call call = new Call();
        getDelegate().onMessage(record, call, consumer);
        if ((call.returnedFuture || call.outcome.isDone()) && await(call) && acknowledgment != null) {
            acknowledgment.acknowledge();
        }
    }

    private boolean await(Call call) {
        boolean interrupted = false;
        try {
            while (call.outcome.isDone() || !canNoLongerCommit.getAsBoolean()) {
                try {
                    return call.outcome.get(BETWEEN_CHECKS.toNanos(), TimeUnit.NANOSECONDS);
                } catch (TimeoutException stillRunning) {
                    // Checked again.
                } catch (InterruptedException e) {
                    // Returning would commit the record, and the future goes on regardless.
                    interrupted = true;
                }
            }
            return false;
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure
                    ? failure
                    : new ListenerExecutionFailedException("The listener's future failed");
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private static void failed(ConsumerRecord<?, ?> record, RuntimeException failure) {
        CompletableFuture<Boolean> outcome = FAILING.get();
        FAILING.remove();
        if (outcome != null) {
            outcome.completeExceptionally(failure);
        }
    }

    private final class Call implements Acknowledgment {

        final CompletableFuture<Boolean> outcome = new CompletableFuture<>();
        volatile boolean returnedFuture;

        @Override
        public boolean isOutOfOrderCommit() {
            returnedFuture = true;
            return true;
        }

        @Override
        @SuppressWarnings("FutureReturnValueIgnored") // orTimeout returns the same future
        public void acknowledge() {
            boolean failing = StackWalker.getInstance()
                    .walk(frames -> frames.skip(2)
                            .limit(1)
                            .anyMatch(it -> it.getMethodName().equals("asyncFailure")));
            if (failing) {
                FAILING.set(outcome);
                // Every time, since each container that starts with this listener sets its own.
                adapter.setCallbackForAsyncFailure(AwaitingListener::failed);
                outcome.orTimeout(FAILURE_WAIT.toNanos(), TimeUnit.NANOSECONDS);
            } else {
                outcome.complete(true);
            }
        }
    }
}
