package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.workers.schedule.HandOut;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;

/** Lets the application acknowledge the records of one call, from any thread and at any time. */
public final class Receipt<K, V> {

    private static final long LOOK_AGAIN_MILLIS = 50;

    private final Workers<K, V> workers;
    private final WorkerCalls<K, V> calls;
    private final HandOut<K, V> handOut;
    private final CountDownLatch acknowledged = new CountDownLatch(1);

    Receipt(Workers<K, V> workers, WorkerCalls<K, V> calls, HandOut<K, V> handOut) {
        this.workers = workers;
        this.calls = calls;
        this.handOut = handOut;
    }

    /**
     * Acknowledges the records below this offset.
     *
     * @param atOnce whether they finish now, and not when their call has ended well
     */
    public void acknowledgeBelow(long offset, boolean atOnce) {
        int before = handOut.indexOf(offset);
        workers.shared.update(scheduler ->
                scheduler.acknowledgments.acknowledge(calls.worker(), handOut, before, atOnce, workers.ticker.nanos()));
        if (before == handOut.claimed()) {
            acknowledged.countDown();
        }
    }

    /** Whether this thread is in the very call that the receipt is for. */
    public boolean isCurrent() {
        return calls.current() == handOut;
    }

    public boolean isAcknowledged() {
        return acknowledged.getCount() == 0;
    }

    /** Holds the call's keys until its last record is acknowledged, or can no longer be committed. */
    public void awaitAcknowledgment() {
        boolean interrupted = false;
        while (!isAcknowledged() && !handOut.isAbandoned() && !handOut.outcome.nacked) {
            try {
                acknowledged.await(LOOK_AGAIN_MILLIS, TimeUnit.MILLISECONDS);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }
}
