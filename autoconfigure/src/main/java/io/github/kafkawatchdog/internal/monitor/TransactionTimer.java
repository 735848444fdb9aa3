package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Times each call of a transactional listener against {@code transaction.timeout.ms}. A gap can hold many calls, each
 * with a transaction of its own, so the watchdog's thread times how long one record stays in hand.
 */
final class TransactionTimer {

    private final long timeout;
    private final long warnAt;
    private volatile @Nullable SlowCall slow;
    private volatile @Nullable SlowCall expired;
    private volatile long expiredAt;
    private @Nullable InHand timed;
    private long since;
    private int looks;
    private boolean backingOff;

    TransactionTimer(Duration timeout, double warnShare) {
        this.timeout = timeout.toNanos();
        this.warnAt = Math.round(warnShare * (double) this.timeout);
    }

    void tick(@Nullable InHand inHand, @Nullable Thread thread, long gap, long now) {
        // A retry has the same record in hand, but follows a poll.
        if (inHand == null || thread == null || !inHand.equals(timed) || gap < now - since) {
            timed = inHand;
            since = now;
            looks = 0;
            slow = null;
            return;
        }
        long length = now - since;
        if (length < warnAt) {
            return;
        }
        // The sleep after a rollback is in no transaction. One look at warn-at and one at the timeout tell it apart.
        if (looks < (length < timeout ? 1 : 2)) {
            looks++;
            backingOff = new ThreadReport(thread).refine(Phase.LISTENER) == Phase.BACK_OFF;
        }
        SlowCall call = backingOff
                ? null
                : new SlowCall(
                        SlowCall.Setting.TRANSACTION,
                        length,
                        warnAt,
                        timeout,
                        false,
                        timeout,
                        Phase.LISTENER,
                        inHand,
                        thread,
                        0);
        slow = call;
        if (call != null && call.isPastLimit()) {
            expiredAt = now;
            expired = call;
        }
    }

    @Nullable
    SlowCall slow() {
        return slow;
    }

    /** Returns the call that outlasted its transaction, if one was still running within this time. */
    @Nullable
    SlowCall expiredWithin(Duration time, long now) {
        SlowCall call = expired;
        return call != null && now - expiredAt < time.toNanos() ? call : null;
    }
}
