package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.workers.WorkerCalls;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import io.github.kafkawatchdog.internal.workers.schedule.Failures;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.AfterRollbackProcessor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.DeliveryAttemptAware;
import org.springframework.kafka.listener.FailedBatchProcessor;
import org.springframework.kafka.listener.FailedRecordProcessor;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.TopicPartitionOffset;

/**
 * Stands between one worker's container and the application's error handler or after-rollback processor. A failure reaches
 * those only when the worker is told that it may, and what they do with it is the call's outcome.
 *
 * <p>The container is told that this seeks and commits nothing, so it never keeps a record or pauses itself.
 */
final class WorkerErrorHandler<K, V> implements CommonErrorHandler, AfterRollbackProcessor<K, V>, DeliveryAttemptAware {

    private static final long ALL = Long.MAX_VALUE;

    private final WorkerCalls<K, V> calls;
    private final MessageListenerContainer container;
    private final @Nullable CommonErrorHandler handler;
    private final AfterRollbackProcessor<K, V> afterRollback;
    private final FailureKinds kinds;
    private final boolean transactional;

    /** What this threw to have the transaction rolled back, and whether the application's handler had that failure. */
    private @Nullable RuntimeException thrown;

    private boolean thrownByHandler;

    /** The error handler is null only under a transaction manager. */
    WorkerErrorHandler(
            WorkerCalls<K, V> calls,
            MessageListenerContainer container,
            @Nullable CommonErrorHandler handler,
            AfterRollbackProcessor<K, V> afterRollback,
            FailureKinds kinds,
            boolean transactional) {
        this.calls = calls;
        this.container = HandlersContainer.of(container, calls);
        this.handler = handler;
        this.afterRollback = afterRollback;
        this.kinds = kinds;
        this.transactional = transactional;
    }

    private CommonErrorHandler handler() {
        return Objects.requireNonNull(handler);
    }

    @Override
    @SuppressWarnings("unchecked")
    public void handleRemaining(
            Exception failure,
            List<ConsumerRecord<?, ?>> records,
            Consumer<?, ?> virtual,
            MessageListenerContainer own) {
        ConsumerRecord<K, V> record = (ConsumerRecord<K, V>) records.get(0);
        handle(failure, -1, () -> {
            if (handler().seeksAfterHandling()) {
                handler().handleRemaining(failure, records, calls.applicationConsumer(), container);
            } else if (!handler().handleOne(failure, record, calls.applicationConsumer(), container)) {
                calls.keep(record);
                return record.offset();
            }
            return ALL;
        });
    }

    @Override
    public void handleBatch(
            Exception failure,
            ConsumerRecords<?, ?> batch,
            Consumer<?, ?> virtual,
            MessageListenerContainer own,
            Runnable listener) {
        Consumer<K, V> consumer = calls.applicationConsumer();
        Runnable again = () -> callAgain(listener);
        handle(failure, namedOffset(failure, batch), () -> {
            calls.setRetryingBatch(true);
            try {
                if (handler().seeksAfterHandling() || transactional) {
                    handler().handleBatch(failure, batch, consumer, container, again);
                    return ALL;
                }
                ConsumerRecords<K, V> kept =
                        handler().handleBatchAndReturnRemaining(failure, batch, consumer, container, again);
                kept.forEach(calls::keep);
                return kept.isEmpty() ? ALL : kept.iterator().next().offset();
            } finally {
                calls.setRetryingBatch(false);
            }
        });
    }

    /** Only Spring's own handlers are known to take the records before the named one for done. */
    private long namedOffset(Exception failure, ConsumerRecords<?, ?> batch) {
        long named = FailureKinds.failedOffset(failure, batch);
        if (handler instanceof FailedBatchProcessor) {
            return named;
        }
        calls.mayBeDoneBelow(named);
        return -1;
    }

    /** A batch's error handler makes its own attempts. Returning without one is the only way to end it short of its recoverer. */
    private void callAgain(Runnable listener) {
        calls.hadWithheldFailure();
        if (!calls.callAgain()) {
            return;
        }
        try {
            listener.run();
            calls.calledAgain();
        } catch (RuntimeException failure) {
            if (calls.failed(kinds.of(failure), FailureKinds.nameOf(failure), -1) && !BinderErrors.send(failure)) {
                throw failure;
            }
        }
    }

    /** Takes an action that runs the application's handler, and returns the first offset that it keeps, if any. */
    private void handle(Exception failure, long failedOffset, LongSupplier action) {
        thrown = null;
        if (calls.failed(kinds.of(failure), FailureKinds.nameOf(failure), failedOffset)) {
            if (calls.givesUp()) {
                // Or a handler that keeps its back-off when the exception changes would go on with it.
                handler().clearThreadState();
            }
            long began = System.nanoTime();
            boolean retries = run(() -> BinderErrors.send(failure) ? ALL : action.getAsLong());
            boolean quickly = System.nanoTime() - began <= OutagePolicy.REPEAT_DELAY && !container.isPauseRequested();
            // The withheld failure counts as an attempt, unless this record would then miss a longer back-off.
            boolean counts = quickly && failedOffset < 0 && !calls.givesUp();
            if (retries && calls.hadWithheldFailure() && counts && !calls.shouldStopWaiting()) {
                calls.forgetHandlersSeek();
                run(action);
            }
        }
        thrownByHandler = thrown != null;
        if (thrown == null && transactional && !calls.isDone()) {
            thrown = new org.springframework.kafka.KafkaException(
                    "The call will be repeated", org.springframework.kafka.KafkaException.Level.DEBUG, failure);
        }
        if (thrown != null) {
            throw thrown;
        }
    }

    /** Returns whether the handler wants the record again. */
    private boolean run(LongSupplier action) {
        long keptFrom = -1;
        thrown = null;
        try {
            keptFrom = action.getAsLong();
        } catch (RuntimeException e) {
            thrown = e;
        }
        return calls.handlerEnded(keptFrom, handler().isAckAfterHandle());
    }

    /** The record could not be deserialized, or an interceptor threw. It comes again unless the handler seeks past it. */
    @Override
    public void handleOtherException(
            Exception failure, Consumer<?, ?> virtual, MessageListenerContainer own, boolean batch) {
        boolean hasRecord = calls.hasRecords();
        if (hasRecord && !calls.failed(Failures.Kind.FATAL, FailureKinds.nameOf(failure), -1)) {
            return;
        }
        try {
            handler().handleOtherException(failure, calls.applicationConsumer(), container, batch);
        } finally {
            if (hasRecord) {
                calls.handlerEnded(-1, true);
            }
        }
    }

    @Override
    public void process(
            List<ConsumerRecord<K, V>> records,
            Consumer<K, V> virtual,
            MessageListenerContainer own,
            Exception failure,
            boolean recoverable,
            ContainerProperties.EOSMode mode) {
        rolledBack(
                failure,
                () -> afterRollback.process(
                        records, calls.applicationConsumer(), container, failure, recoverable, mode));
    }

    @Override
    public void processBatch(
            ConsumerRecords<K, V> batch,
            List<ConsumerRecord<K, V>> records,
            Consumer<K, V> virtual,
            MessageListenerContainer own,
            Exception failure,
            boolean recoverable,
            ContainerProperties.EOSMode mode) {
        rolledBack(
                failure,
                () -> afterRollback.processBatch(
                        batch, records, calls.applicationConsumer(), container, failure, recoverable, mode));
    }

    private void rolledBack(Exception failure, Runnable processor) {
        boolean seen = thrown != null;
        thrown = null;
        // Whatever the call or its error handler had finished is rolled back with it.
        calls.undo();
        if (seen ? thrownByHandler : calls.failed(kinds.of(failure), FailureKinds.nameOf(failure), -1)) {
            long keptFrom = -1;
            try {
                processor.run();
                keptFrom = ALL;
            } finally {
                // Any other processor may have left the record to a restart.
                if (calls.handlerEnded(keptFrom, afterRollback instanceof FailedRecordProcessor)) {
                    calls.hadWithheldFailure();
                }
            }
        }
    }

    @Override
    public boolean isProcessInTransaction() {
        return afterRollback.isProcessInTransaction();
    }

    @Override
    public boolean seeksAfterHandling() {
        return true;
    }

    @Override
    public boolean isAckAfterHandle() {
        return false;
    }

    @Override
    public boolean deliveryAttemptHeader() {
        return handler().deliveryAttemptHeader();
    }

    @Override
    public int deliveryAttempt(TopicPartitionOffset record) {
        Object counter = transactional ? afterRollback : handler;
        return counter instanceof DeliveryAttemptAware aware ? aware.deliveryAttempt(record) : 1;
    }

    @Override
    public void clearThreadState() {
        afterRollback.clearThreadState();
        if (handler != null) {
            handler.clearThreadState();
        }
    }

    @Override
    public void clearThreadStateFor(Collection<TopicPartition> partitions) {
        handler().clearThreadStateFor(partitions);
    }
}
