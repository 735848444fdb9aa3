package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.monitor.RecordOutcomes;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.messaging.Message;
import org.springframework.messaging.handler.invocation.InvocableHandlerMethod;

/** Tells monitoring of each failed call of a listener method on its container's own thread, and of the call after it. */
public final class FailedCalls {

    private static final ThreadLocal<FailedCalls> OF_THREAD = new ThreadLocal<>();

    private final RecordOutcomes outcomes;
    private boolean lastFailed;

    private FailedCalls(RecordOutcomes outcomes) {
        this.outcomes = outcomes;
    }

    /** A future fails after its call, and a sub-batch does not show which records it has. */
    public static boolean areSeen(AbstractMessageListenerContainer<?, ?> container) {
        ListenerProfile profile = new ListenerProfile(container);
        return profile.method.observed()
                && !profile.returnsFutures
                && !(profile.batch && profile.properties.isSubBatchPerPartition());
    }

    /** Call it on the consumer's thread when it starts, and with null when it has stopped. */
    public static void reportTo(@Nullable RecordOutcomes outcomes) {
        if (outcomes != null) {
            OF_THREAD.set(new FailedCalls(outcomes));
        } else {
            OF_THREAD.remove();
        }
    }

    static @Nullable Object invoke(InvocableHandlerMethod method, Message<?> message, @Nullable Object[] provided)
            throws Exception {
        FailedCalls calls = OF_THREAD.get();
        if (calls != null && calls.lastFailed) {
            FaultGuard.run(() -> calls.next(message, provided));
        }
        try {
            RecordsGivenUp.throwIfGivenUp(provided);
            return method.invoke(message, provided);
        } catch (Exception failure) {
            if (calls != null) {
                FaultGuard.run(() -> calls.failed(failure, provided));
            }
            throw failure;
        }
    }

    private void failed(Exception failure, @Nullable Object[] provided) {
        lastFailed = true;
        ConsumerRecord<?, ?> record = recordAmong(provided);
        if (record != null) {
            outcomes.recordFailed(record);
        } else {
            BatchListenerFailedException blame = FailureKinds.causeOfType(failure, BatchListenerFailedException.class);
            outcomes.batchFailed(blame != null ? blame.getRecord() : null, blame != null ? blame.getIndex() : -1);
        }
    }

    private void next(Message<?> message, @Nullable Object[] provided) {
        lastFailed = false;
        ConsumerRecord<?, ?> record = recordAmong(provided);
        if (record != null) {
            outcomes.nextCallHas(record);
        } else {
            outcomes.nextCallHasBatch(sizeOfBatch(message, provided));
        }
    }

    private static @Nullable ConsumerRecord<?, ?> recordAmong(@Nullable Object[] provided) {
        for (Object argument : provided) {
            if (argument instanceof ConsumerRecord<?, ?> record) {
                return record;
            }
        }
        return null;
    }

    /** Returns -1 for a call with one record. Spring provides a batch's records only if the method takes them as they are. */
    static int sizeOfBatch(Message<?> message, @Nullable Object[] provided) {
        Object first = provided.length > 0 ? provided[0] : null;
        if (first instanceof ConsumerRecords<?, ?> records) {
            return records.count();
        }
        return (first instanceof List ? first : message.getPayload()) instanceof List<?> records ? records.size() : -1;
    }
}
