package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.KeepAliveStatus;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Decides when a long call is polled for. Each such call gets a thread for as long as it lasts, so a client that is
 * stuck delays no other. The polls end one interval before the limit, and the client then leaves by its own rule.
 */
public final class KeepAlive implements KeepAliveStatus {

    /** The share of the interval that a call may use first, where keep-alive is set. Until then a rebalance waits for it, and repeats nothing. */
    private static final double START_AT = 0.7;

    private static final Duration BETWEEN_POLLS = Duration.ofMillis(80);

    private final SharedClient<?, ?> client;
    private final Ticker ticker;
    private final Executor threads;
    private final Runnable rest;
    private final HeartbeatSilence heartbeats;
    private final @Nullable WorkingCallRule automatic;
    private final long limit;
    private final long interval;
    private final AtomicBoolean running = new AtomicBoolean();
    private volatile @Nullable Poll lastPoll;
    private volatile boolean midJoin;

    private record Poll(long gapNumber, long at, boolean last) {}

    public KeepAlive(SharedClient<?, ?> client, Duration limit, Duration interval, Ticker ticker, Executor threads) {
        this(client, limit, interval, ticker, threads, KeepAlive::rest);
    }

    /** Keeps alive only what the rule allows. */
    public KeepAlive(SharedClient<?, ?> client, WorkingCallRule automatic, Ticker ticker, Executor threads) {
        this(client, automatic, ticker, threads, KeepAlive::rest);
    }

    KeepAlive(
            SharedClient<?, ?> client,
            Duration limit,
            Duration interval,
            Ticker ticker,
            Executor threads,
            Runnable rest) {
        this(client, null, limit, interval, ticker, threads, rest);
    }

    KeepAlive(SharedClient<?, ?> client, WorkingCallRule automatic, Ticker ticker, Executor threads, Runnable rest) {
        this(client, automatic, automatic.limit(), client.settings().interval(), ticker, threads, rest);
    }

    private KeepAlive(
            SharedClient<?, ?> client,
            @Nullable WorkingCallRule automatic,
            Duration limit,
            Duration interval,
            Ticker ticker,
            Executor threads,
            Runnable rest) {
        this.automatic = automatic;
        this.client = client;
        this.ticker = ticker;
        this.threads = threads;
        this.rest = rest;
        this.heartbeats =
                new HeartbeatSilence(new ClientMetrics(client.forContainer().metrics()));
        this.limit = limit.toNanos();
        this.interval = interval.toNanos();
    }

    private static void rest() {
        LockSupport.parkNanos(BETWEEN_POLLS.toNanos());
    }

    @Override
    public boolean isAutomatic() {
        return automatic != null;
    }

    @Override
    public long limit() {
        return limit;
    }

    @Override
    public boolean isActive() {
        return sinceLastPoll(ticker.nanos()) < interval;
    }

    @Override
    public boolean hasGivenUp() {
        Poll poll = current();
        return poll != null && poll.last;
    }

    @Override
    public long sinceLastPoll(long now) {
        Poll poll = current();
        return poll != null ? Math.max(0, now - poll.at) : Long.MAX_VALUE;
    }

    /**
     * Starts polling if the call has used most of the time that the client allows. Never blocks. Call it often, from
     * one thread.
     *
     * @param callTime reads how long the call has run at a given tick; zero inside a poll
     */
    public void check(LongUnaryOperator callTime, long clientLimit) {
        // Read first: if the container polls in between, the long time belongs to a gap that is known to be over.
        long gapNumber = client.gapNumber();
        long now = ticker.nanos();
        long call = callTime.applyAsLong(now);
        // A cooperative member can have a join in flight that nothing shows but the pause in its heartbeats.
        ClientSettings settings = client.settings();
        long silence = Math.min(call, heartbeats.silence(now));
        midJoin = settings.isClassic() && silence >= settings.session().toNanos() / 2;
        boolean due = automatic != null
                ? automatic.isDue(now, silence, clientLimit, sinceLastPoll(now), midJoin)
                : silence >= START_AT * settings.limitWhileJoining().toNanos()
                        || call >= START_AT * clientLimit
                        || call >= limit - interval;
        if (due && mayPoll(call) && running.compareAndSet(false, true)) {
            boolean started = false;
            try {
                threads.execute(() -> pollUntilOver(gapNumber, callTime));
                started = true;
            } finally {
                if (!started) {
                    running.set(false);
                }
            }
        }
    }

    /** A join that the last poll began is seen through, or the session would end long before the limit. */
    private boolean mayPoll(long call) {
        return call > 0 && call < limit && (midJoin || !hasGivenUp());
    }

    private void pollUntilOver(long gapNumber, LongUnaryOperator callTime) {
        BooleanSupplier wanted = () -> {
            long now = ticker.nanos();
            return mayPoll(callTime.applyAsLong(now))
                    && (automatic == null || automatic.isWanted(now, sinceLastPoll(now), midJoin));
        };
        Runnable polled = () -> {
            long now = ticker.nanos();
            lastPoll = new Poll(gapNumber, now, callTime.applyAsLong(now) >= limit - interval);
        };
        try {
            while (client.takeTurn(gapNumber, wanted, polled)) {
                rest.run();
            }
        } catch (InterruptedException shutDown) {
            Thread.currentThread().interrupt();
        } finally {
            running.set(false);
        }
    }

    private @Nullable Poll current() {
        Poll poll = lastPoll;
        return poll != null && poll.gapNumber == client.gapNumber() ? poll : null;
    }
}
