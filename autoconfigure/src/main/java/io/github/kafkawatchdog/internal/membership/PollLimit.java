package io.github.kafkawatchdog.internal.membership;

/** The limit that a gap between polls has passed. */
public enum PollLimit {
    INTERVAL,
    /** The interval, in a call that automatic keep-alive would have polled for if its thread had shown work. */
    INTERVAL_WITHOUT_WORK,
    KEEP_ALIVE
}
