package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import org.jspecify.annotations.Nullable;

/**
 * A gap between polls, or a call, that has reached {@code warn-at}. Times are in nanoseconds.
 *
 * @param setting where its limit comes from
 * @param keptAlive whether the watchdog is polling for it
 * @param longest the most that automatic keep-alive would allow it
 * @param worker the number of the worker that is making the call, or 0 for the consumer's own thread
 */
public record SlowCall(
        Setting setting,
        long length,
        long warnAt,
        long limit,
        boolean keptAlive,
        long longest,
        Phase phase,
        @Nullable InHand inHand,
        Thread thread,
        int worker) {

    /** The settings that can limit a call. */
    public enum Setting {
        INTERVAL,
        /** A cooperative member sends no heartbeat while its join is in flight. */
        SESSION,
        KEEP_ALIVE,
        /** The interval, which begins again for as long as the thread shows that it works. */
        AUTOMATIC_KEEP_ALIVE,
        TRANSACTION
    }

    public boolean isPastLimit() {
        return length >= limit;
    }
}
