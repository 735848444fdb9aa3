package io.github.kafkawatchdog.internal.client;

/** How keep-alive stands with the gap in progress. Times are in nanoseconds. */
public interface KeepAliveStatus {

    /**
     * Whether it is the kind that needs no setting. That lasts only while the call's thread shows that it works, so the
     * call must still be warned of against the interval.
     */
    boolean isAutomatic();

    /** The longest that a call is kept in its group. */
    long limit();

    /** Whether the membership rests on a poll of the watchdog's. */
    boolean isActive();

    /** Whether the watchdog has made its last poll for this gap. */
    boolean hasGivenUp();

    /** Returns the time since the watchdog's last poll in this gap, or {@link Long#MAX_VALUE} if it has made none. */
    long sinceLastPoll(long now);
}
