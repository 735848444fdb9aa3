package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.Labelled;

/** Why a consumer left its group. */
public enum Cause implements Labelled {
    /** The gap passed {@code max.poll.interval.ms}. */
    POLL_TIMEOUT,
    /** Heartbeats stopped for longer than the session: a stalled process, or an unreachable broker. */
    SESSION_TIMEOUT,
    /** Another instance joined with the same {@code group.instance.id}. */
    FENCED,
    /** The consumer was not let in, because another instance holds its {@code group.instance.id}. */
    REFUSED,
    /** One call outlasted {@code keep-alive}, and was given up on purpose. */
    KEEP_ALIVE_EXPIRED,
    /** The consumer unsubscribed or closed because it was asked to. */
    GRACEFUL,
    /** None of the other causes fits. The evidence says what is known, such as the error that stopped its container. */
    UNKNOWN
}
