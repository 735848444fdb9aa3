package io.github.kafkawatchdog.internal.monitor;

/**
 * Why a consumer has stopped for good.
 *
 * @param subject what the kind names, or empty
 */
public record Death(Kind kind, String subject) {

    /** The reasons that can be told apart. */
    public enum Kind {
        /** A {@code java.lang.Error} was thrown on its thread. */
        ERROR,
        /** Its thread ended without closing it. The subject is the thread's name. */
        THREAD_ENDED,
        /** Its container was stopped abnormally, as an error handler does. */
        STOPPED_ABNORMALLY,
        /** Another consumer of its container failed. The subject is that one's client id. */
        SIBLING_FAILED,
        /** Another instance took its {@code group.instance.id}. */
        INSTANCE_FENCED,
        /** Another instance holds its {@code group.instance.id}. */
        INSTANCE_REFUSED,
        /** Its producer was fenced, and no call is known to have outlasted its transaction. */
        PRODUCER_FENCED,
        /** Its producer was fenced after a call outlasted its transaction. The subject is the record. */
        TRANSACTION_TIMED_OUT,
        /** The broker refused a right. The subject names it. */
        NOT_AUTHORIZED,
        NOT_AUTHENTICATED,
        /** A partition has no committed offset, and there is no reset policy. */
        NO_OFFSET
    }

    public static Death of(Kind kind) {
        return new Death(kind, "");
    }

    /** After any other, a new process would meet the same record, rival or permissions. */
    public boolean restartHelps() {
        return kind == Kind.ERROR || kind == Kind.THREAD_ENDED;
    }
}
