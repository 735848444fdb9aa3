package io.github.kafkawatchdog.report;

/** Where a consumer stands with its group's coordinator. */
public enum GroupState implements Labelled {
    /** Not in a group: not yet, not any more, or assigned by hand. */
    UNJOINED,
    /** A rebalance is known to be under way. */
    REBALANCING,
    /** A member with an assignment, which may be empty. */
    STABLE,
    /** Put out of the group, and not back yet. */
    EVICTED
}
