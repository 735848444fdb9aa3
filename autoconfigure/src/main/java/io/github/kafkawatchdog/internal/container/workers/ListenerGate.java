package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.workers.WorkerCalls;
import io.github.kafkawatchdog.internal.workers.schedule.Outcome;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.DelegatingMessageListener;
import org.springframework.kafka.listener.ListenerExecutionFailedException;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.adapter.AsyncRepliesAware;
import org.springframework.kafka.support.Acknowledgment;

/**
 * Stands between one worker's container and the application's listener. It gives the listener an acknowledgment, a consumer
 * and a seek callback of its own, and tells the worker how each call has ended.
 */
abstract class ListenerGate<K, V> implements DelegatingMessageListener<Object>, ConsumerSeekAware, AsyncRepliesAware {

    private static final ThreadLocal<ListenerGate<?, ?>> OF_THREAD = new ThreadLocal<>();

    final WorkerCalls<K, V> calls;

    private final ListenerProfile profile;
    private final WorkerPlan plan;

    private boolean hasRun;
    private boolean inCall;
    private int records;
    private boolean methodReached;
    private boolean futureSucceeded;

    /** Passes Spring's adapter, which would hand an exception to a {@code KafkaListenerErrorHandler} and send its reply. */
    private static final class RecordLost extends Error {
        private static final long serialVersionUID = 1L;

        RecordLost() {
            super("The call was aborted, and will be repeated.", null, false, false);
        }
    }

    private ListenerGate(WorkerCalls<K, V> calls, ListenerProfile profile, WorkerPlan plan) {
        this.calls = calls;
        this.profile = profile;
        this.plan = plan;
    }

    static <K, V> ListenerGate<K, V> of(WorkerCalls<K, V> calls, ListenerProfile profile, WorkerPlan plan) {
        return profile.batch ? new ForBatches<>(calls, profile, plan) : new ForRecords<>(calls, profile, plan);
    }

    /** Null unless this thread is a worker's, and in a call. */
    static @Nullable ListenerGate<?, ?> ofThisThread() {
        ListenerGate<?, ?> gate = OF_THREAD.get();
        return gate != null && gate.inCall ? gate : null;
    }

    void runOnThisThread(Runnable loop) {
        OF_THREAD.set(this);
        try {
            loop.run();
        } finally {
            OF_THREAD.remove();
        }
    }

    boolean hasRun() {
        return hasRun;
    }

    @Override
    public Object getDelegate() {
        return profile.listener;
    }

    /** A future is waited for inside the call, so the container need not. */
    @Override
    public boolean isAsyncReplies() {
        return false;
    }

    @Override
    public void registerSeekCallback(ConsumerSeekCallback containers) {
        if (profile.listener instanceof ConsumerSeekAware listener) {
            listener.registerSeekCallback(new DirectSeekCallback(
                    calls.applicationConsumer(), plan.client().group()));
        }
    }

    @Override
    public void unregisterSeekCallback() {
        if (profile.listener instanceof ConsumerSeekAware listener) {
            listener.unregisterSeekCallback();
        }
    }

    /** Takes the call's records, and an action that calls the listener with this acknowledgment. */
    void call(List<ConsumerRecord<K, V>> given, java.util.function.Consumer<@Nullable Acknowledgment> listener) {
        // A binding's dead letter is made inside its call, so that record gets one more.
        if (calls.givesUp() && !profile.binding) {
            throw new RecordGivenUpException(null);
        }
        WorkerAcknowledgment ack =
                profile.getsAcknowledgment() ? new WorkerAcknowledgment(calls, given, profile, plan) : null;
        hasRun = inCall = true;
        records = given.size();
        methodReached = futureSucceeded = false;
        try {
            listener.accept(ack);
        } catch (RecordLost lost) {
            throw calls.abort(String.valueOf(lost.getMessage()));
        } catch (BinderErrors.Intercepted intercepted) {
            throw failure(new ListenerExecutionFailedException("The binding failed", intercepted.getCause()));
        } catch (RuntimeException e) {
            throw failure(e);
        } finally {
            inCall = false;
        }
        if (!profile.method.observed()) {
            calls.succeeded(records);
        }
        calls.returned(ack != null ? resultOf(ack) : Outcome.Result.HANDLED);
    }

    private RuntimeException failure(RuntimeException thrown) {
        return calls.givesUp() ? new RecordGivenUpException(thrown) : thrown;
    }

    boolean isBinding() {
        return profile.binding;
    }

    private Outcome.Result resultOf(WorkerAcknowledgment ack) {
        if (futureSucceeded && !ack.receipt.isAcknowledged()) {
            // Spring acknowledges a future once it has sent the reply, and says nothing if that fails.
            throw new ListenerExecutionFailedException("The reply to the listener's future could not be sent");
        } else if (!profile.manualAcks) {
            return Outcome.Result.HANDLED;
        } else if (profile.filtered && profile.method.observed() && !methodReached) {
            return Outcome.Result.PASSED_OVER;
        }
        if (profile.properties.isAsyncAcks() && !plan.isOneThread()) {
            ack.receipt.awaitAcknowledgment();
        }
        return Outcome.Result.UNACKNOWLEDGED;
    }

    void methodReached() {
        methodReached = true;
    }

    void methodReturned(boolean future, boolean emptyBatch) {
        futureSucceeded = future;
        calls.succeeded(profile.batch && emptyBatch ? 0 : records);
    }

    void leaveAdapterIfRecordIsLost() {
        if (!calls.mayGoOn()) {
            throw new RecordLost();
        }
    }

    /** The container picks an overload by the innermost listener's type, so each is passed on as it comes. */
    private static final class ForRecords<K, V> extends ListenerGate<K, V> implements MessageListener<K, V> {

        private final MessageListener<K, V> listener;

        @SuppressWarnings("unchecked")
        ForRecords(WorkerCalls<K, V> calls, ListenerProfile profile, WorkerPlan plan) {
            super(calls, profile, plan);
            this.listener = (MessageListener<K, V>) profile.listener;
        }

        @Override
        public void onMessage(ConsumerRecord<K, V> record) {
            call(List.of(record), ack -> listener.onMessage(record));
        }

        @Override
        public void onMessage(ConsumerRecord<K, V> record, @Nullable Acknowledgment none) {
            call(List.of(record), ack -> listener.onMessage(record, ack));
        }

        @Override
        public void onMessage(ConsumerRecord<K, V> record, @Nullable Consumer<?, ?> virtual) {
            call(List.of(record), ack -> listener.onMessage(record, calls.applicationConsumer()));
        }

        @Override
        public void onMessage(
                ConsumerRecord<K, V> record, @Nullable Acknowledgment none, @Nullable Consumer<?, ?> virtual) {
            call(List.of(record), ack -> listener.onMessage(record, ack, calls.applicationConsumer()));
        }
    }

    private static final class ForBatches<K, V> extends ListenerGate<K, V> implements BatchMessageListener<K, V> {

        private final BatchMessageListener<K, V> listener;

        @SuppressWarnings("unchecked")
        ForBatches(WorkerCalls<K, V> calls, ListenerProfile profile, WorkerPlan plan) {
            super(calls, profile, plan);
            this.listener = (BatchMessageListener<K, V>) profile.listener;
        }

        @Override
        public boolean wantsPollResult() {
            return listener.wantsPollResult();
        }

        @Override
        public void onMessage(ConsumerRecords<K, V> records, @Nullable Acknowledgment none, Consumer<K, V> virtual) {
            List<ConsumerRecord<K, V>> all = new ArrayList<>();
            records.forEach(all::add);
            call(all, ack -> listener.onMessage(records, ack, calls.applicationConsumer()));
        }

        @Override
        public void onMessage(List<ConsumerRecord<K, V>> records) {
            call(records, ack -> listener.onMessage(records));
        }

        @Override
        public void onMessage(List<ConsumerRecord<K, V>> records, @Nullable Acknowledgment none) {
            call(records, ack -> listener.onMessage(records, ack));
        }

        @Override
        public void onMessage(List<ConsumerRecord<K, V>> records, @Nullable Consumer<?, ?> virtual) {
            call(records, ack -> listener.onMessage(records, calls.applicationConsumer()));
        }

        @Override
        public void onMessage(
                List<ConsumerRecord<K, V>> records, @Nullable Acknowledgment none, @Nullable Consumer<?, ?> virtual) {
            call(records, ack -> listener.onMessage(records, ack, calls.applicationConsumer()));
        }
    }
}
