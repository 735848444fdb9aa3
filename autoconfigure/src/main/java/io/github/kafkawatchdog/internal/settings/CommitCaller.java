package io.github.kafkawatchdog.internal.settings;

/** Who makes a synchronous commit, and so what its failure would set off. */
public enum CommitCaller {

    /** A container, after its listener has returned. The work stands whether or not the commit does. */
    CONTAINER,

    /** Likewise, but a {@code CommitFailedException} would have the listener handle its batch again. */
    BATCH_CONTAINER,

    /**
     * A container, inside its listener's call or a transaction. It retries a commit that a rebalance or a wakeup held up,
     * and any other failure can roll the work back.
     */
    CONTAINER_DURING_WORK,

    /** The application's own code, for which any failure can roll the work back. */
    APPLICATION;

    public boolean mayRollBack() {
        return this == CONTAINER_DURING_WORK || this == APPLICATION;
    }
}
