package io.github.kafkawatchdog.scenario.soak;

/** Why a piece of work could not be committed, so that its record may be handled once more. */
enum Excuse {
    /** Its batch failed afterwards, and the listener named no record. */
    BATCH_FAILED,
    /** Its member was killed before the commit. */
    KILLED,
    /** A long call or a broker restart evicted its member before the commit. */
    EVICTED,

    /** Its partition was revoked during a call that outlasted the interval, or the wait for workers. */
    REVOKED_IN_CALL,
    /** Its partition was revoked while the error handler retried its batch whole. */
    REVOKED_IN_RETRY,
    /** Its offset was sent to a Kafka transaction that did not commit. */
    ROLLED_BACK,
    /** Its member stopped before the next auto-commit, which a container does not wait for. */
    STOPPED_BEFORE_AUTO_COMMIT,
    NONE;

    /** Whether such work may still run after another member has taken the partition over. */
    boolean allowsOverlap() {
        return this == EVICTED || this == REVOKED_IN_CALL || this == REVOKED_IN_RETRY;
    }
}
