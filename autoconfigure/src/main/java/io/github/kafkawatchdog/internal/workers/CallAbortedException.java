package io.github.kafkawatchdog.internal.workers;

/** Ends a call that must not go on. It uses no attempt, and the record is handled by a later call. */
public final class CallAbortedException extends RuntimeException {

    private static final long serialVersionUID = 1L;

    CallAbortedException(String message) {
        super(message);
    }
}
