package io.github.kafkawatchdog.internal.limit;

import java.time.Duration;

/**
 * Keeps a listener's calls from queueing for a connection pool that its workers outnumber.
 *
 * <p>A call that waits for a connection cannot be taken back, so the limit starts at the pool's size and rises only
 * while it is in use and nobody waits, by steps that double. Threads that keep waiting lower it by their number. If
 * fewer calls do not mean fewer waiters, the waiters are someone else's, and the limit returns to where it was. Not
 * thread-safe; times are nanoseconds.
 */
public final class PoolLimit {

    /** Waiters in fewer samples than this, one after another, are a brief queue that harms nobody. */
    private static final int LASTING_SAMPLES = 3;

    private static final long PAUSE_AFTER_REFUSAL = Duration.ofSeconds(2).toNanos();

    private final int workers;
    private final int poolSize;
    private int limit;
    private int step = 1;

    private int samplesWithWaiters;
    private int lastWaiters;

    /** How many waiters are there whatever this listener does. */
    private int othersWaiters;

    // As they were when the present waiters began to lower the limit.
    private int limitBefore;
    private int runningBefore;
    private int waitersBefore;
    private int samplesWithoutRelief;

    private boolean refused;
    private long refusedAt;
    private long refusedAfter;
    private long changedAt;
    private boolean isSampled;

    /** Takes {@link Integer#MAX_VALUE} for a pool whose size is not known. */
    public PoolLimit(int workers, int poolSize) {
        this.workers = workers;
        this.poolSize = poolSize;
        this.limit = Math.max(1, Math.min(workers, poolSize));
    }

    /** Returns the most calls at once. */
    public int limit(long now) {
        if (!isSampled && refused && limit < workers && now - changedAt >= refusedAfter) {
            // A pool that shows no waiters can only be tried, and takes as long to refuse as it did before.
            limit = Math.min(workers, 2 * limit);
            changedAt = now;
        }
        return limit;
    }

    /** Takes the number of threads that wait for a connection, anyone's, about every 100 ms. */
    public void sampled(long now, int waiters, int running) {
        isSampled = true;
        if (waiters == 0) {
            othersWaiters = 0;
        }
        if (waiters <= othersWaiters) {
            samplesWithWaiters = 0;
            raise(now, running);
        } else if (++samplesWithWaiters >= LASTING_SAMPLES) {
            lower(Math.min(waiters, lastWaiters), running);
        }
        lastWaiters = waiters;
    }

    /** Takes a call that failed for want of a connection. Those that began before the last such cut add nothing. */
    public void connectionRefused(long startedAt, long now, int running) {
        if (refused && startedAt - refusedAt < 0) {
            return;
        }
        refused = true;
        refusedAt = now;
        changedAt = now;
        refusedAfter = Math.max(PAUSE_AFTER_REFUSAL, now - startedAt);
        limit = Math.max(1, Math.min(poolSize - 1, Math.min(limit, running) / 2));
        limitBefore = limit;
        othersWaiters = 0;
        step = 1;
    }

    private void raise(long now, int running) {
        boolean paused = refused && now - refusedAt < PAUSE_AFTER_REFUSAL;
        // A sample can fall between one call and the next, so a limit that is nearly reached counts as in use.
        if (!paused && limit < workers && running >= limit - limit / 4) {
            limit = Math.min(workers, Math.min(limit, running + step) + step);
            step = Math.min(2 * step, limit);
        } else {
            step = 1;
        }
    }

    private void lower(int waiters, int running) {
        step = 1;
        if (samplesWithWaiters == LASTING_SAMPLES || running > runningBefore) {
            limitBefore = samplesWithWaiters == LASTING_SAMPLES ? limit : limitBefore;
            runningBefore = running;
            waitersBefore = waiters;
            samplesWithoutRelief = 0;
        }
        int fewerCalls = runningBefore - running;
        boolean noRelief = fewerCalls >= runningBefore / 2 && waitersBefore - waiters <= fewerCalls / 4;
        samplesWithoutRelief = noRelief ? samplesWithoutRelief + 1 : 0;
        if (samplesWithoutRelief >= LASTING_SAMPLES) {
            limit = limitBefore;
            othersWaiters = waiters + waiters / 4 + 1;
            samplesWithWaiters = 0;
        } else if (running > 0) {
            // By half at most, since several consumers may each be answering the same waiters.
            limit = Math.min(limit, Math.max(running - (waiters - othersWaiters), (running + 1) / 2));
        }
    }
}
