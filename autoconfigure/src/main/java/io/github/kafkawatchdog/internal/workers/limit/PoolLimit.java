package io.github.kafkawatchdog.internal.workers.limit;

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

    /** Calls that give way within so many samples of a cut are quick ones. */
    private static final int PROMPT_SAMPLES = 10;

    /** By then a queue that listeners made has been served or refused, so the waiters that remain are others. */
    private static final int DRAINING_SAMPLES = 300;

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

    private int fewestWaiters;
    private int samplesWithoutRelief;
    private int samplesWithOneCall;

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
        } else {
            step = 1;
            if (++samplesWithWaiters >= LASTING_SAMPLES) {
                lower(Math.min(waiters, lastWaiters), running);
            }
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
        if (paused || limit == workers || running < limit - limit / 4) {
            step = 1;
        } else if (limit < poolSize && limit + step >= poolSize) {
            // Calls that hold a connection throughout begin to wait here, so go on with the smallest step.
            limit = Math.min(workers, poolSize);
            step = 1;
        } else {
            limit = Math.min(workers, limit + step);
            step = Math.min(2 * step, limit);
        }
    }

    private void lower(int waiters, int running) {
        if (samplesWithWaiters == LASTING_SAMPLES) {
            limitBefore = limit;
            runningBefore = running;
            samplesWithoutRelief = 0;
            samplesWithOneCall = 0;
        }
        if (running >= runningBefore) {
            waitersBefore = waiters;
        }
        fewestWaiters = running >= runningBefore ? waiters : Math.min(fewestWaiters, waiters);
        samplesWithOneCall = running <= 1 ? samplesWithOneCall + 1 : 0;
        samplesWithoutRelief = hasCutInVain(waiters, running) ? samplesWithoutRelief + 1 : 0;
        boolean inVain = samplesWithoutRelief >= LASTING_SAMPLES;
        if (inVain || samplesWithOneCall >= DRAINING_SAMPLES) {
            limit = inVain ? limitBefore : limit;
            othersWaiters = waiters + waiters / 4 + 1;
            samplesWithWaiters = 0;
        } else if (running > 0) {
            // By half at most, since several consumers may each be answering the same waiters.
            limit = Math.min(limit, Math.max(running - (waiters - othersWaiters), (running + 1) / 2));
        }
    }

    /** Whether calls have given way, and as many threads wait as before. */
    private boolean hasCutInVain(int waiters, int running) {
        int fewerCalls = runningBefore - running;
        if (fewerCalls < Math.max(runningBefore / 2, Math.min(4, workers - 1))) {
            return false;
        }
        if (samplesWithWaiters <= PROMPT_SAMPLES) {
            return waitersBefore - waiters <= fewerCalls / 4;
        }
        // While slow calls end, new waiters can hide those that were served, so any relief along the way counts.
        return running <= 1 && waitersBefore - fewestWaiters <= fewerCalls / 4;
    }
}
