package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.workers.schedule.Failures;
import io.github.kafkawatchdog.internal.workers.schedule.HandOut;
import io.github.kafkawatchdog.internal.workers.schedule.Outcome;
import io.github.kafkawatchdog.internal.workers.schedule.Worker;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One worker, as the code around its listener sees it. That code says here how each call ends, so nothing is inferred from
 * commits or seeks. Used on the worker's thread.
 */
public final class WorkerCalls<K, V> {

    /** An error handler that neither takes a record nor seeks back to it would otherwise meet it again at once, for ever. */
    private static final long DELAY_AFTER_UNKNOWN_OUTCOME =
            Duration.ofMillis(100).toNanos();

    private final Workers<K, V> workers;
    private final Worker<K, V> worker;
    private final ApplicationConsumer<K, V> application;
    private final Consumer<K, V> applicationConsumer;

    private volatile @Nullable Thread thread;
    private @Nullable HandOut<K, V> handOut;
    private boolean aborted;
    private boolean hasFailed;
    private boolean awaitsCommit;
    private boolean inHandler;
    private boolean handlerSought;

    public WorkerCalls(Workers<K, V> workers, Worker<K, V> worker) {
        this.workers = workers;
        this.worker = worker;
        this.application = new ApplicationConsumer<>(workers, this);
        this.applicationConsumer = Calls.consumerProxy(application);
    }

    /** Makes the consumer for the worker's container. It runs the action when that container should stop. */
    public Consumer<K, V> newContainerConsumer(Runnable stopContainer) {
        return Calls.consumerProxy(new VirtualConsumer<>(workers, this, stopContainer));
    }

    /** The consumer for listeners, interceptors and error handlers. */
    public Consumer<K, V> applicationConsumer() {
        return applicationConsumer;
    }

    @Nullable
    HandOut<K, V> next(Duration timeout) {
        if (awaitsCommit) {
            // The record would be called again and again, with no sign of a failure.
            throw new LinkageError("This version of Spring Kafka did not commit a call that returned on a worker");
        }
        thread = Thread.currentThread();
        aborted = hasFailed = inHandler = handlerSought = false;
        handOut = null;
        handOut = workers.shared.poll(worker, TimeUnit.NANOSECONDS.convert(timeout));
        return handOut;
    }

    /** Call it once the worker's container has stopped, for whatever reason. */
    public void end() {
        handOut = null;
        workers.shared.end(worker);
    }

    public boolean isOnItsThread() {
        return thread == Thread.currentThread();
    }

    /** Null between calls, and on any other thread. */
    @Nullable
    HandOut<K, V> current() {
        return isOnItsThread() ? handOut : null;
    }

    private HandOut<K, V> handOut() {
        return Objects.requireNonNull(handOut);
    }

    public boolean hasRecords() {
        return handOut != null;
    }

    // The call.

    /** Whether an operator has given the record up, so that it must fail without a call. */
    public boolean givesUp() {
        return handOut().givesUp();
    }

    public Receipt<K, V> receipt() {
        return new Receipt<>(workers, this, handOut());
    }

    /** The listener itself has returned, which shows that its dependency is up. */
    public void succeeded(int records) {
        handOut().outcome.succeeded += records;
    }

    /** All around the listener has returned. Throws if the listener swallowed the exception that aborted its call. */
    public void returned(Outcome.Result result) {
        if (aborted) {
            throw new CallAbortedException("The call was aborted, and will be repeated.");
        }
        HandOut<K, V> call = handOut();
        call.outcome.result = result;
        awaitsCommit = true;
        call.outcome.succeeded = call.outcome.nacked ? 0 : call.outcome.succeeded;
        if (workers.plan.listener().seekAware()) {
            workers.shared.pump.awaitQueuedSeeks();
        }
    }

    /**
     * The container commits a call that returned, or one that an interceptor skipped. It also commits a batch whose
     * transaction was rolled back afterwards, which must not count.
     */
    public void containerCommitted() {
        awaitsCommit = false;
        if (handOut != null && !hasFailed && !handOut.outcome.nacked) {
            handOut.outcome.doneBefore = handOut.claimed();
        }
    }

    /** Has the call's records from this offset on come again after the delay. */
    public void nack(long offset, Duration delay) {
        Outcome outcome = handOut().outcome;
        outcome.nacked = true;
        outcome.doneBefore = handOut().indexOf(offset);
        outcome.delayNanos = TimeUnit.NANOSECONDS.convert(delay);
    }

    /** Whether what follows the listener may happen. For a record that another call will handle, it would happen twice. */
    public boolean mayGoOn() {
        return !aborted && workers.shared.stillOwns(worker, handOut());
    }

    /** Whether the call's result can no longer count, and nobody will wait for its key. */
    public boolean isForsaken() {
        return handOut().isAbandoned() && workers.shared.isStopped();
    }

    public CallAbortedException abort(String why) {
        aborted = true;
        return new CallAbortedException(why);
    }

    /** Waits until the group has all that has finished. */
    public void awaitCommit(Duration timeout) {
        application.awaitCommit(timeout);
    }

    void offerMetadata(TopicPartition id, OffsetAndMetadata commit) {
        if (!commit.metadata().isEmpty()) {
            workers.shared.update(scheduler ->
                    scheduler.buffer.partitions(List.of(id)).forEach(partition -> partition.offsets.offer(commit)));
        }
    }

    Worker<K, V> worker() {
        return worker;
    }

    // A failure.

    /** Notes that the error handler, and only it, can say whether a batch's records below this offset are done. */
    public void mayBeDoneBelow(long offset) {
        handOut().outcome.mayBePartlyDone = handOut().indexOf(offset) > 0;
    }

    /**
     * Ends the call as failed, and returns whether the error handler may have the failure. If so, call
     * {@link #handlerEnded} afterwards. If not, the records come again, and no attempt is used.
     *
     * @param failedOffset that of the record which a failed batch names, or -1. Those before it need no other call.
     */
    public boolean failed(Failures.Kind kind, String exception, long failedOffset) {
        HandOut<K, V> call = handOut();
        Outcome outcome = call.outcome;
        // A transaction that fails to commit does so after the listener has returned.
        outcome.succeeded = call.isOneByOne() ? Math.min(outcome.succeeded, call.callStart()) : 0;
        outcome.nacked = false;
        hasFailed = true;
        awaitsCommit = false;
        outcome.recovered = 0;
        outcome.delayNanos = 0;
        outcome.doneBefore = call.callStart();
        outcome.result = Outcome.Result.PASSED_OVER;
        outcome.failedIndex = failedOffset >= 0 && !aborted ? call.indexOf(failedOffset) : -1;
        if (outcome.failedIndex > 0) {
            outcome.succeeded = outcome.doneBefore = outcome.failedIndex;
        }
        boolean handled = workers.shared.mayHandle(worker, call, aborted ? Failures.Kind.ABORTED : kind, exception);
        if (handled) {
            outcome.repeat = kind == Failures.Kind.NOT_DUE ? Outcome.Repeat.ANYWHERE : Outcome.Repeat.HERE;
        } else {
            outcome.seeks = Map.of();
        }
        inHandler = handled;
        handlerSought = false;
        return handled;
    }

    /** Lets the error handler call the listener again. If this returns false, the handler must end without recovering. */
    public boolean callAgain() {
        inHandler = false;
        handOut().outcome.delayNanos = 0;
        return workers.shared.mayCallAgain(worker, handOut());
    }

    /** The error handler's own call of the listener has succeeded. */
    public void calledAgain() {
        hasFailed = false;
        containerCommitted();
    }

    boolean isInHandler() {
        return inHandler;
    }

    void sought(TopicPartition partition) {
        handlerSought |= inHandler && partition.equals(handOut().partition());
    }

    /**
     * Takes what the error handler did, and returns whether it wants the failed record again.
     *
     * @param keptFrom the offset of the first record that it kept for another attempt, {@link Long#MAX_VALUE} if it has dealt
     *     with all, or -1 if it threw
     * @param commits whether what it has dealt with may be committed without a later record's success
     */
    public boolean handlerEnded(long keptFrom, boolean commits) {
        if (!inHandler) {
            // Its own call of the listener has succeeded, or it was ended before it could recover anything.
            return false;
        }
        HandOut<K, V> call = handOut();
        Outcome outcome = call.outcome;
        int failed = Math.max(call.callStart(), outcome.failedIndex);
        Long sought = handlerSought ? outcome.seeks.get(call.partition()) : null;
        if (sought != null || keptFrom >= 0) {
            long from = Math.min(sought != null ? sought : Long.MAX_VALUE, keptFrom >= 0 ? keptFrom : Long.MAX_VALUE);
            outcome.doneBefore = call.indexOf(from);
        } else {
            outcome.delayNanos = DELAY_AFTER_UNKNOWN_OUTCOME;
        }
        outcome.recovered = Math.max(0, outcome.doneBefore - failed);
        outcome.result = commits || outcome.recovered == 0 ? Outcome.Result.PASSED_OVER : Outcome.Result.UNACKNOWLEDGED;
        return outcome.recovered == 0;
    }

    /** Whether none of the call's records needs another attempt. */
    public boolean isDone() {
        return handOut().outcome.doneBefore == handOut().claimed();
    }

    /** The call's transaction has been rolled back. */
    public void undo() {
        hasFailed = true;
        handOut().outcome.doneBefore = handOut().callStart();
    }

    /** Notes that the error handler retries. Returns whether an earlier failure of this record was kept from it. */
    public boolean hadWithheldFailure() {
        return workers.shared.read(scheduler -> scheduler.failures.handlerRetries(handOut()));
    }

    /** Forgets the error handler's seek, before it is given the same record once more. */
    public void forgetHandlersSeek() {
        handOut().outcome.seeks = Map.of();
        handlerSought = false;
    }

    /** Has this record's next attempt get this very object. */
    public void keep(ConsumerRecord<K, V> record) {
        handOut().keep(record);
    }

    /** Whether an error handler's back-off should end now. Any thread may ask. */
    public boolean shouldStopWaiting() {
        HandOut<K, V> call = current();
        return call != null && (call.shouldStopWaiting() || workers.shared.isStopped());
    }

    /** While this holds, a pause of the consumer is a batch error handler's, of its own polls. */
    public void setRetryingBatch(boolean retrying) {
        application.setRetryingBatch(retrying);
    }

    @Override
    public String toString() {
        return "Worker " + worker.number;
    }
}
