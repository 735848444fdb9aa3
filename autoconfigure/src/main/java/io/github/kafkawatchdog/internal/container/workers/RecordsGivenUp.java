package io.github.kafkawatchdog.internal.container.workers;

import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.CommonDelegatingErrorHandler;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.CommonMixedErrorHandler;
import org.springframework.kafka.listener.FailedRecordProcessor;

/**
 * Gives up a record of a listener that runs on its container's own thread. Its next attempt fails without a call, with an
 * exception that the error handler does not retry.
 */
public final class RecordsGivenUp {

    /** One for each consumer's thread at most, until that has its next record of the partition. */
    private static final Map<Thread, Request> REQUESTS = new ConcurrentHashMap<>();

    private record Request(
            TopicPartition partition, long offset, @Nullable CommonErrorHandler handler) {}

    private RecordsGivenUp() {}

    /** Throws {@link IllegalArgumentException} with the reason, if this container's records cannot be given up. */
    public static void add(
            AbstractMessageListenerContainer<?, ?> container, Thread consumer, TopicPartition partition, long offset) {
        ListenerProfile profile = new ListenerProfile(container);
        if (profile.batch || !profile.method.observed()) {
            throw new IllegalArgumentException(
                    "Without workers, rate or outage, only a @KafkaListener method for single records can give one up."
                            + " Limit the error handler's attempts and restart, or restart with outage set.");
        }
        requireRecoverer(container, profile);
        REQUESTS.keySet().removeIf(thread -> !thread.isAlive());
        REQUESTS.put(consumer, new Request(partition, offset, container.getCommonErrorHandler()));
    }

    static void requireRecoverer(AbstractMessageListenerContainer<?, ?> container, ListenerProfile profile) {
        CommonErrorHandler own = container.getCommonErrorHandler();
        // Null stands for Spring's default.
        Object handler = own == null && profile.transactional ? container.getAfterRollbackProcessor() : own;
        if (handler != null
                && !(handler instanceof FailedRecordProcessor
                        || handler instanceof CommonDelegatingErrorHandler
                        || handler instanceof CommonMixedErrorHandler)) {
            throw new IllegalArgumentException(
                    "Its error handler is not one of Spring's with a recoverer, so nothing would take the record.");
        }
    }

    /** Takes the arguments that Spring provides for a listener method, among which is the record. */
    static void throwIfGivenUp(@Nullable Object[] provided) {
        Request request = REQUESTS.isEmpty() ? null : REQUESTS.get(Thread.currentThread());
        for (int i = 0; request != null && i < provided.length; i++) {
            if (provided[i] instanceof ConsumerRecord<?, ?> record
                    && request.partition.equals(new TopicPartition(record.topic(), record.partition()))) {
                REQUESTS.remove(Thread.currentThread());
                if (record.offset() == request.offset) {
                    // Or a handler that keeps its back-off when the exception changes would go on with it.
                    Optional.ofNullable(request.handler).ifPresent(CommonErrorHandler::clearThreadState);
                    throw new RecordGivenUpException(null);
                }
            }
        }
    }
}
