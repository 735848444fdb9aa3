package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.support.Ticker;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/** Lets workers get the pump's attention, whether it is polling the client or waiting for them. Takes the scheduler's lock. */
public final class PumpSignal {

    private final Lock lock;
    private final Ticker ticker;
    private final Condition pumpWoken;
    private final Condition roundBegun;

    private boolean needed;

    /** The pump is in a rebalance, a pause or the stop, or has closed, and makes no rounds. */
    private boolean waiting;

    private long rounds;
    private long roundAwaited;

    /** Ends the client's poll. Null unless the pump is in one. */
    private @Nullable Runnable endPoll;

    PumpSignal(Lock lock, Ticker ticker) {
        this.lock = lock;
        this.ticker = ticker;
        this.pumpWoken = lock.newCondition();
        this.roundBegun = lock.newCondition();
    }

    /** Has the pump look at its work soon. */
    public void call() {
        locked(() -> {
            needed = true;
            pumpWoken.signal();
            if (endPoll != null) {
                endPoll.run();
                endPoll = null;
            }
        });
    }

    /** Something has changed that a waiting pump may be waiting for. Call it under the lock. */
    void changed() {
        if (waiting) {
            pumpWoken.signal();
        }
    }

    /** Waits until the application's container has passed on the seeks that are queued with it now. */
    public void awaitQueuedSeeks() {
        locked(() -> {
            // The container may be past its queue already, on its way to the next round.
            long round = rounds + 2;
            roundAwaited = round;
            call();
            while (rounds < round && !waiting) {
                roundBegun.awaitUninterruptibly();
            }
        });
    }

    /** The container has polled. */
    public void roundBegins() {
        locked(() -> {
            rounds++;
            roundBegun.signalAll();
        });
    }

    /** The pump is about to look at its work, which is all that {@link #call} asks of it. */
    public void answer() {
        locked(() -> needed = false);
    }

    /** The pump is about to poll. Returns false if it is needed, and so must not wait there. */
    public boolean pollBegins(Runnable wakeup) {
        lock.lock();
        try {
            boolean mayWait = !needed && rounds >= roundAwaited;
            endPoll = mayWait ? wakeup : null;
            return mayWait;
        } finally {
            lock.unlock();
        }
    }

    /** The pump's poll has returned, or is running a callback. */
    public void pollEnded() {
        locked(() -> endPoll = null);
    }

    /** Says whether the pump is waiting for workers in place of making rounds. Returns what held before. */
    public boolean setWaiting(boolean isWaiting) {
        lock.lock();
        try {
            boolean before = waiting;
            waiting = isWaiting;
            roundBegun.signalAll();
            return before;
        } finally {
            lock.unlock();
        }
    }

    /** Waits until the condition, tested under the lock, holds. Returns false at the deadline or if the pump is called. */
    public boolean await(BooleanSupplier condition, long deadline) throws InterruptedException {
        lock.lock();
        try {
            for (long left = deadline - ticker.nanos(); left > 0 && !needed && !condition.getAsBoolean(); ) {
                left = pumpWoken.awaitNanos(left);
            }
            return condition.getAsBoolean();
        } finally {
            lock.unlock();
        }
    }

    private void locked(Runnable action) {
        lock.lock();
        try {
            action.run();
        } finally {
            lock.unlock();
        }
    }
}
