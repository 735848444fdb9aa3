package io.github.kafkawatchdog.report;

/** Why a commit failed. */
public enum CommitFailure implements Labelled {
    /** A timeout or another passing fault. */
    RETRIABLE,
    /** The member has to finish a rebalance first. */
    REBALANCE_IN_PROGRESS,
    /** The member is no longer in the group, or no longer owns the partition. */
    GENERATION_LOST,
    /** Another instance has this member's {@code group.instance.id}. */
    FENCED,
    /** The broker refused the credentials or the access. */
    NOT_AUTHORIZED,
    /** None of the others. */
    OTHER
}
