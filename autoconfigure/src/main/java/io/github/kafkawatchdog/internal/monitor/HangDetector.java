package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.support.ThreadActivity;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Tells a call that will never return, which a restart cures, from one that is slow, which it does not. The watchdog's
 * thread writes; any thread may read. Times are in nanoseconds.
 */
public final class HangDetector {

    private static final int SILENT_INTERVALS = 4;
    private static final int SPINNING_INTERVALS = 10;

    /** Why a call is taken to be hung. */
    public enum Hang {
        DEADLOCKED,
        /** Its thread has neither run nor moved to another record for four intervals. */
        SILENT,
        /** Its thread runs, but has stayed on one record or batch for ten intervals past its limit. */
        ENDLESS
    }

    private final long interval;
    private final ThreadActivity activity = new ThreadActivity();
    private volatile @Nullable Hang hang;
    private @Nullable SlowCall last;
    private long ranAt;
    private long movedAt;
    private @Nullable Long deadlockCheckedAt;

    HangDetector(Duration interval) {
        this.interval = interval.toNanos();
    }

    void tick(@Nullable SlowCall call, long now) {
        SlowCall before = last;
        last = call;
        if (call == null
                || before == null
                || call.length() < before.length()
                || !call.thread().equals(before.thread())) {
            hang = null;
            deadlockCheckedAt = null;
            movedAt = now - (call != null ? call.length() : 0);
            ranAt = movedAt;
            return;
        }
        if (!Objects.equals(call.inHand(), before.inHand())) {
            movedAt = now;
        }
        // A virtual thread has no CPU time, so nothing shows that it is silent.
        if (activity.hasRun(call.thread()) || !ThreadActivity.isMeasurable(call.thread()) || movedAt == now) {
            ranAt = now;
        }
        // A restart brings no broker back, and begins the same back-off again.
        boolean ownCode = !call.phase().waitsForBroker() && call.phase() != Phase.BACK_OFF;
        hang = call.isPastLimit() && ownCode ? judge(call, now) : null;
    }

    private @Nullable Hang judge(SlowCall call, long now) {
        boolean deadlocked = hang == Hang.DEADLOCKED;
        // Looking for deadlocks stops the JVM for a moment.
        if (deadlockCheckedAt == null || now - deadlockCheckedAt >= interval) {
            deadlockCheckedAt = now;
            deadlocked = ThreadReport.isDeadlocked(call.thread());
        }
        if (deadlocked) {
            return Hang.DEADLOCKED;
        } else if (now - ranAt >= SILENT_INTERVALS * interval) {
            return Hang.SILENT;
        }
        return now - movedAt >= call.limit() + SPINNING_INTERVALS * interval ? Hang.ENDLESS : null;
    }

    @Nullable
    Hang hang() {
        return hang;
    }
}
