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
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ErrorHandlingUtils;
import org.springframework.kafka.listener.ExceptionClassifier;
import org.springframework.kafka.listener.KafkaBackoffException;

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
    FailureKinds(@Nullable Object handler, ListenerMethod.Family family) {
        Predicate<Throwable> retried =
                handler instanceof ExceptionClassifier classifier ? ProtectedGetters.retriedBy(classifier) : null;
        // With retry topics the handler retries next to nothing itself, and its recoverer is the retry.
        if (retried == null || family.hasRetryTopics) {
            this.fatal = failure -> causes(failure).anyMatch(FailureKinds::isFatalByDefault);
        } else {
            this.fatal = failure -> !retried.test(ErrorHandlingUtils.unwrapIfNeeded(failure));
        }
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
        return Objects.requireNonNullElse(ErrorHandlingUtils.findRootCause(failure), failure)
                .getClass()
                .getName();
    }

    /** The offset of the record that a failed batch names, or -1. */
    static long failedOffset(Exception failure, ConsumerRecords<?, ?> batch) {
        BatchListenerFailedException named = causes(failure)
                .filter(BatchListenerFailedException.class::isInstance)
                .map(BatchListenerFailedException.class::cast)
                .findFirst()
                .orElse(null);
        int index = 0;
        for (ConsumerRecord<?, ?> record : named != null ? batch : List.<ConsumerRecord<?, ?>>of()) {
            ConsumerRecord<?, ?> failed = Objects.requireNonNull(named).getRecord();
            if (failed != null ? failed.offset() == record.offset() : named.getIndex() == index++) {
                return record.offset();
            }
        }
        return -1;
    }

    private static Stream<Throwable> causes(Throwable failure) {
        return Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(LONGEST_CHAIN);
    }
}
