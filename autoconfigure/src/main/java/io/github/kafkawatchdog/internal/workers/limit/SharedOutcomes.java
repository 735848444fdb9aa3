package io.github.kafkawatchdog.internal.workers.limit;

import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What the consumers of one listener in this application know of their dependency. A success on any of them, retry topics
 * included, shows that it is up. Any thread may use it.
 */
public final class SharedOutcomes {

    /** A consumer in an outage says so at each of its polls. */
    private static final long OUTAGE_REMEMBERED = Duration.ofSeconds(2).toNanos();

    private final AtomicLong latestSuccessBeganAt;
    private volatile long outageEndsAt;

    public SharedOutcomes(long now) {
        this.latestSuccessBeganAt = new AtomicLong(now);
        this.outageEndsAt = now;
    }

    void succeeded(long beganAt) {
        latestSuccessBeganAt.accumulateAndGet(beganAt, (one, other) -> other - one > 0 ? other : one);
    }

    long latestSuccessBeganAt() {
        return latestSuccessBeganAt.get();
    }

    void inOutage(long now) {
        outageEndsAt = now + OUTAGE_REMEMBERED;
    }

    boolean isInOutage(long now) {
        return outageEndsAt - now > 0;
    }
}
