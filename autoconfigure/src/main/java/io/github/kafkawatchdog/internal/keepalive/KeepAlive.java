package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a long call is polled for. Each such call gets a thread for as long as it lasts, so a client that is
 * stuck delays no other. The polls end one interval before the limit, and the client then leaves by its own rule.
 */
public final class KeepAlive {

    /** The share of the interval that a call may use first. Until then a rebalance waits for it, and repeats nothing. */
    private static final double START_AT = 0.7;

    private static final long BETWEEN_POLLS = Duration.ofMillis(80).toNanos();

    private final SharedClient<?, ?> client;
    private final Ticker ticker;
    private final Executor threads;
    private final long limit;
    private final long lastPollAt;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile @Nullable Poll lastPoll;

    private record Poll(long gapNumber, long at, boolean last) {}

    public KeepAlive(SharedClient<?, ?> client, Duration limit, Duration interval, Ticker ticker, Executor threads) {
        this.client = client;
        this.ticker = ticker;
        this.threads = threads;
        this.limit = limit.toNanos();
        this.lastPollAt = limit.minus(interval).toNanos();
    }

    public long limit() {
        return limit;
    }

    /** Whether the watchdog has polled during the gap in progress. */
    public boolean isActive() {
        return current() != null;
    }

    /** Whether it has made its last poll for this gap. */
    public boolean hasGivenUp() {
        Poll poll = current();
        return poll != null && poll.last;
    }

    /** Returns the time since the watchdog's last poll in this gap, or {@link Long#MAX_VALUE} if it has made none. */
    public long sinceLastPoll(long now) {
        Poll poll = current();
        return poll != null ? Math.max(0, now - poll.at) : Long.MAX_VALUE;
    }

    /**
     * Starts polling if the call has used most of the time that the client allows. Never blocks.
     *
     * @param callTime reads how long the call has run at a given tick; zero inside a poll
     */
    public void check(LongUnaryOperator callTime, long clientLimit) {
        long gapNumber = client.gapNumber();
        long startAt = Math.min((long) (START_AT * clientLimit), lastPollAt);
        if (callTime.applyAsLong(ticker.nanos()) >= startAt && !hasGivenUp() && running.compareAndSet(false, true)) {
            threads.execute(() -> pollUntilOver(gapNumber, callTime));
        }
    }

    private void pollUntilOver(long gapNumber, LongUnaryOperator callTime) {
        try {
            while (client.gapNumber() == gapNumber
                    && !hasGivenUp()
                    && !Thread.currentThread().isInterrupted()) {
                long now = ticker.nanos();
                long call = callTime.applyAsLong(now);
                if (call >= limit) {
                    return;
                }
                if (client.pollFor(gapNumber)) {
                    lastPoll = new Poll(gapNumber, now, call >= lastPollAt);
                }
                LockSupport.parkNanos(BETWEEN_POLLS);
            }
        } finally {
            running.set(false);
        }
    }

    private @Nullable Poll current() {
        Poll poll = lastPoll;
        return poll != null && poll.gapNumber == client.gapNumber() ? poll : null;
    }
}
