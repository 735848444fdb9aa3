package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.workers.CallAbortedException;
import io.github.kafkawatchdog.internal.workers.schedule.Failures;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ErrorHandlingUtils;
import org.springframework.kafka.listener.ExceptionClassifier;
import org.springframework.kafka.listener.KafkaBackoffException;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.retrytopic.DefaultDestinationTopicResolver;
import org.springframework.kafka.retrytopic.DestinationTopic;
import org.springframework.kafka.retrytopic.DestinationTopicResolver;

/** Tells what kind of failure an exception is, for one container. */
final class FailureKinds {

    private static final int LONGEST_CHAIN = 32;

    /** What pools other than Hikari throw when all their connections are in use: Tomcat, Apache HttpClient, Reactor. */
    private static final Set<String> POOL_TIMEOUTS = Set.of(
            "PoolExhaustedException",
            "ConnectionRequestTimeoutException",
            "ConnectionPoolTimeoutException",
            "PoolAcquireTimeoutException",
            "PoolAcquirePendingLimitException");

    private final Predicate<Exception> fatal;

    /** Takes the error handler, or what stands for it, if any. */
    FailureKinds(
            @Nullable Object handler,
            ListenerMethod.Family family,
            MessageListenerContainer container,
            @Nullable ApplicationContext context) {
        Predicate<Throwable> retried =
                handler instanceof ExceptionClassifier classifier ? ProtectedGetters.retriedBy(classifier) : null;
        if (retried != null && family.hasRetryTopics) {
            // The handler then retries next to nothing itself, and its recoverer is the retry.
            Predicate<Throwable> byTopics = retriedByTopics(container, context);
            retried = byTopics != null ? retried.or(byTopics) : null;
        }
        this.fatal = fatalUnless(retried);
    }

    private static Predicate<Exception> fatalUnless(@Nullable Predicate<Throwable> retried) {
        return retried != null
                ? failure -> !retried.test(ErrorHandlingUtils.unwrapIfNeeded(failure))
                : failure -> causes(failure).anyMatch(FailureKinds::isFatalByDefault);
    }

    /** Which exceptions send a record to a retry topic. Null if that is not known, and for a dead-letter topic. */
    private static @Nullable Predicate<Throwable> retriedByTopics(
            MessageListenerContainer container, @Nullable ApplicationContext context) {
        String[] topics = container.getContainerProperties().getTopics();
        String mainId =
                container.getMainListenerId() != null ? container.getMainListenerId() : container.getListenerId();
        DestinationTopicResolver resolver = context != null
                ? context.getBeanProvider(DestinationTopicResolver.class).getIfUnique()
                : null;
        if (topics == null || mainId == null || !(resolver instanceof DefaultDestinationTopicResolver springs)) {
            return null;
        }
        DestinationTopic topic = springs.getDestinationTopicByName(mainId, topics[0]);
        return topic.isDltTopic()
                ? null
                : ProtectedGetters.retriedBy(springs).and(failure -> topic.shouldRetryOn(0, listenersOwn(failure)));
    }

    Failures.Kind of(Exception failure) {
        if (causes(failure).anyMatch(CallAbortedException.class::isInstance)) {
            return Failures.Kind.ABORTED;
        } else if (causes(failure).anyMatch(KafkaBackoffException.class::isInstance)) {
            return Failures.Kind.NOT_DUE;
        } else if (causes(failure).anyMatch(FailureKinds::isPoolTimeout)) {
            return Failures.Kind.NO_CONNECTION;
        }
        boolean isFatal = causes(failure).anyMatch(RecordGivenUpException.class::isInstance) || fatal.test(failure);
        return isFatal ? Failures.Kind.FATAL : Failures.Kind.ORDINARY;
    }

    private static boolean isFatalByDefault(Throwable cause) {
        return ExceptionClassifier.defaultFatalExceptionsList().stream().anyMatch(type -> type.isInstance(cause));
    }

    /** Hikari gives its timeout a cause when it could not connect, which is the database's failure and not the pool's. */
    private static boolean isPoolTimeout(Throwable cause) {
        return POOL_TIMEOUTS.contains(cause.getClass().getSimpleName())
                || (cause.getClass().getName().equals("java.sql.SQLTransientConnectionException")
                        && cause.getCause() == null
                        && String.valueOf(cause.getMessage()).contains("Connection is not available"));
    }

    /** The name of what the listener itself threw. */
    static String nameOf(Exception failure) {
        Throwable own = listenersOwn(failure);
        // Around a binding's exception are the binder's.
        return (own instanceof BinderErrors.Unsent ? NestedExceptionUtils.getMostSpecificCause(own) : own)
                .getClass()
                .getName();
    }

    private static Throwable listenersOwn(Throwable failure) {
        return failure instanceof Exception wrapped
                ? Objects.requireNonNullElse(ErrorHandlingUtils.findRootCause(wrapped), failure)
                : failure;
    }

    /** The offset of the record that a failed batch names, or -1. */
    static long failedOffset(Exception failure, ConsumerRecords<?, ?> batch) {
        BatchListenerFailedException named = causeOfType(failure, BatchListenerFailedException.class);
        int index = 0;
        for (ConsumerRecord<?, ?> record : named != null ? batch : List.<ConsumerRecord<?, ?>>of()) {
            ConsumerRecord<?, ?> failed = Objects.requireNonNull(named).getRecord();
            if (failed != null ? failed.offset() == record.offset() : named.getIndex() == index++) {
                return record.offset();
            }
        }
        return -1;
    }

    static <T> @Nullable T causeOfType(Throwable failure, Class<T> type) {
        return causes(failure)
                .filter(type::isInstance)
                .map(type::cast)
                .findFirst()
                .orElse(null);
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(LONGEST_CHAIN);
    }
}
