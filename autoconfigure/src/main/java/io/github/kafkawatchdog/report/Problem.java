package io.github.kafkawatchdog.report;

/** A reason for a consumer not to be {@link Condition#UP}. */
public enum Problem implements Labelled {
    /** The gap in progress or a call has reached {@code warn-at}, of its own limit or of its transaction's timeout. */
    SLOW_GAP,
    /** The P99 of the gap over the window has reached {@code warn-at}. */
    SLOW_P99,
    /** The gap in progress has passed its limit. */
    PAST_LIMIT,
    /** Records arrived faster than they were handled and still wait, or an offset reset has skipped some. */
    FALLING_BEHIND,
    /** The consumer polls but gets nowhere. */
    STALLED,
    /** The coordinator does not answer. */
    UNREACHABLE,
    /** The consumer's thread died, or its container stopped on an error. */
    DEAD,
    /** Every call of the listener fails. */
    OUTAGE,
    /** A record has waited for its call for longer than {@code max-delay}. */
    DELAYED,
    /** An operator has paused the listener through the endpoint. */
    PAUSED;

    /** Returns the condition that this problem means, before {@code worst-status} caps it. */
    public Condition condition() {
        return this == PAST_LIMIT || this == DEAD ? Condition.DOWN : Condition.DEGRADED;
    }

    /** Returns the runbook's section on this problem, such as {@code docs/runbook.md#slow-gap}. */
    public String runbook() {
        return "docs/runbook.md#" + (this == SLOW_P99 ? SLOW_GAP : this).label();
    }
}
