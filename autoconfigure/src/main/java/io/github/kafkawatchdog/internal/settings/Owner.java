package io.github.kafkawatchdog.internal.settings;

import org.apache.kafka.common.TopicPartition;

/** The code that polls a consumer. The defaults are those of a hand-written loop. */
public interface Owner {

    String listener();

    default Traits traits() {
        return Traits.LOOP;
    }

    /** Whether a pause of this partition is deliberate. Asked from the watchdog's thread. */
    default boolean isPauseRequested(TopicPartition partition) {
        return true;
    }

    /** Whether it commits the position of a newly assigned partition that has no offset yet. */
    default boolean commitsOnAssignment() {
        return false;
    }

    /** How long the owner sleeps before its next poll, in nanoseconds. */
    default long idleBetweenPolls() {
        return 0;
    }

    /** Tells the owner not to sleep before a poll that it makes only because of the watchdog, or to sleep again. */
    default void skipIdle(boolean skip) {}
}
