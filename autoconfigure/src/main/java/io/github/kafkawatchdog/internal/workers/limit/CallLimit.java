package io.github.kafkawatchdog.internal.workers.limit;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.Settings;
import java.time.Duration;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;

/**
 * How many calls of the listener may run at once, and how many records may begin: the lowest of the fixed number or
 * {@code auto}, what the connection pool bears, and the rate. Pure logic, used under the scheduler's lock.
 */
public final class CallLimit {

    /** How long a limit that held a record back is still named as the cause. */
    private static final long LATELY = Duration.ofSeconds(2).toNanos();

    private final int maxWorkers;
    private final int poolSize;
    private final LongSupplier wallMillis;

    private int most;
    private @Nullable AutoLimit auto;
    private PoolLimit pool;
    private @Nullable RateLimit rateLimit;
    private @Nullable Rate rate;
    private int ownedPartitions;
    private int allPartitions = 1;

    private int running;
    private WorkersView.HeldBy heldBy = WorkersView.HeldBy.NOTHING;
    private long heldAt;

    /** Takes the size of the application's connection pool, or {@link Integer#MAX_VALUE} if none is known. */
    public CallLimit(Settings settings, int poolSize, LongSupplier wallMillis, long now) {
        this.maxWorkers = settings.maxWorkers();
        this.poolSize = poolSize;
        this.wallMillis = wallMillis;
        this.most = settings.workers();
        this.auto = settings.autoWorkers() ? new AutoLimit(most) : null;
        this.pool = new PoolLimit(most, poolSize);
        setRate(settings.rate(), now);
    }

    public void setWorkers(int number) {
        most = number;
        auto = null;
        pool = new PoolLimit(most, poolSize);
    }

    public void setAutoWorkers() {
        if (auto == null) {
            setWorkers(maxWorkers);
            auto = new AutoLimit(most);
        }
    }

    public void setRate(@Nullable Rate wanted, long now) {
        rate = wanted == null || wanted.isNone() ? null : wanted;
        if (rate == null) {
            rateLimit = null;
        } else if (rateLimit != null) {
            rateLimit.change(rate, now);
        } else {
            rateLimit = new RateLimit(rate);
            rateLimit.share(ownedPartitions, allPartitions, now);
        }
    }

    /** This member takes the share of the rate that it has of the partitions. */
    public void share(int owned, int all, long now) {
        boolean changed = owned != ownedPartitions || Math.max(1, all) != allPartitions;
        ownedPartitions = owned;
        allPartitions = Math.max(1, all);
        if (changed && rateLimit != null) {
            rateLimit.share(ownedPartitions, allPartitions, now);
        }
    }

    public boolean hasRate() {
        return rate != null;
    }

    public int most() {
        return most;
    }

    public int running() {
        return running;
    }

    public int calls(long now) {
        return Math.max(1, freeCalls(now) + running);
    }

    public int freeCalls(long now) {
        return Math.min(auto != null ? auto.limit(now, wallMillis.getAsLong()) : most, pool.limit(now)) - running;
    }

    /** How many records the rate lets begin now. */
    public int freeRecords(long now) {
        return rateLimit != null ? rateLimit.available(now) : Integer.MAX_VALUE;
    }

    /** The largest batch that keeps the rate even. */
    public int largestBatch() {
        return rateLimit != null ? rateLimit.batchSize() : Integer.MAX_VALUE;
    }

    public long nextRecordAt(long now) {
        return rateLimit != null ? rateLimit.nextAvailableAt(now) : now;
    }

    public void callBegins(int records, long now) {
        running++;
        if (rateLimit != null && records > 0) {
            rateLimit.take(records, now);
        }
    }

    /** Takes no records for a call that says nothing of the dependency, such as a filtered one. */
    public void callEnded(long beganAt, int records, boolean succeeded, long now) {
        running--;
        if (auto != null && records > 0) {
            auto.callEnded(beganAt, now, records, succeeded);
        }
    }

    /** In place of {@link #callEnded}, for a record that has failed before. */
    public void callFailedAgain(long beganAt, long now) {
        running--;
        if (auto != null) {
            auto.callFailedAgain(beganAt, now);
        }
    }

    /** Call it once the calls that can begin have begun, saying whether a record is ready all the same. */
    public void settled(boolean workWaits, long now) {
        if (auto != null) {
            auto.demand(now, running, workWaits && freeCalls(now) <= 0);
        }
        WorkersView.HeldBy cause = workWaits ? cause(now) : WorkersView.HeldBy.NOTHING;
        if (cause != WorkersView.HeldBy.NOTHING) {
            heldBy = cause;
            heldAt = now;
        }
    }

    private WorkersView.HeldBy cause(long now) {
        int calls = calls(now);
        if (running < calls) {
            return rateLimit != null ? WorkersView.HeldBy.RATE : WorkersView.HeldBy.NOTHING;
        } else if (calls < most && calls == pool.limit(now)) {
            return WorkersView.HeldBy.CONNECTION_POOL;
        } else if (auto != null && auto.isAtDependencyLimit()) {
            return WorkersView.HeldBy.DEPENDENCY;
        }
        return auto != null && auto.isAtMax() ? WorkersView.HeldBy.MAX_WORKERS : WorkersView.HeldBy.WORKERS;
    }

    /** The wait before a repeat, if {@code auto} may have caused the failure of a call that began as one of so many. */
    public @Nullable Long overloadRepeatDelay(int callsAtOnce) {
        return auto != null && auto.wasTryingTooMany(callsAtOnce) ? Long.valueOf(auto.repeatDelay()) : null;
    }

    public void connectionRefused(long beganAt, long now) {
        pool.connectionRefused(beganAt, now, running);
    }

    public void poolSampled(int waiters, long now) {
        pool.sampled(now, waiters, running);
    }

    public WorkersView.Limit view(boolean outage, long now) {
        Double share = rate != null ? (Double) (rate.perSecond() * ownedPartitions / allPartitions) : null;
        WorkersView.HeldBy lately = now - heldAt < LATELY ? heldBy : WorkersView.HeldBy.NOTHING;
        return new WorkersView.Limit(
                calls(now), most, auto != null, share, outage ? WorkersView.HeldBy.OUTAGE : lately);
    }
}
