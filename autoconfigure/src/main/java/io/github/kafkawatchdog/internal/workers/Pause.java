package io.github.kafkawatchdog.internal.workers;

/** Why a worker that polls must not be given records. */
enum Pause {
    NONE,
    /** The application has paused the container. */
    REQUESTED,
    /** The container has paused itself: it keeps records to retry or to be acknowledged, or sleeps after a nack. */
    KEEPING_RECORDS,
    /** The poll comes from inside a call or an error handler, which goes on afterwards. */
    WITHIN_CALL;

    boolean isBetweenCalls() {
        return this == REQUESTED || this == KEEPING_RECORDS;
    }

    /** Whether a poll in this state shows that the worker is done with its hand-out. */
    boolean ends(HandOut<?, ?> handOut) {
        return this == NONE
                || (isBetweenCalls() && handOut.isSoughtBack())
                || (this == REQUESTED && handOut.isAcknowledged());
    }
}
