package io.github.kafkawatchdog.internal.settings;

import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** The code that polls a consumer. The defaults are those of a hand-written loop. */
public interface Owner {

    String listener();

    /** The listener and group ids whose overrides apply, the strongest first. */
    default List<String> settingsNames(String group) {
        return List.of(listener(), group);
    }

    default Traits traits() {
        return Traits.LOOP;
    }

    /** Whether a pause of this partition is deliberate. Asked from the watchdog's thread. */
    default boolean isPauseRequested(TopicPartition partition) {
        return true;
    }

    /** Whether its container has been stopped, so that this consumer is about to close. Any thread may ask. */
    default boolean isStopping() {
        return false;
    }

    /** Whether the container of this one consumer has been asked to pause. Any thread may ask. */
    default boolean isPaused() {
        return false;
    }

    /** Pauses or resumes the container of this one consumer, without waiting. Any thread may. */
    default void setPaused(boolean paused) {
        throw new UnsupportedOperationException("Only a container can be paused");
    }

    /** Whether its settings say where this partition begins. */
    default boolean hasInitialOffset(TopicPartition partition) {
        return false;
    }

    /** Has a record that its own thread is retrying go to the recoverer, or throws the reason why it cannot. */
    default void giveUp(TopicPartition partition, long offset) {
        throw new IllegalArgumentException("A hand-written poll loop has no recoverer.");
    }

    /** Whether monitoring is told of each call of its listener that fails on its own thread. */
    default boolean reportsFailedCalls() {
        return false;
    }

    /** Whether it fails this record without a call of its listener, because it could not be deserialized. */
    default boolean isUnreadable(ConsumerRecord<?, ?> record) {
        return false;
    }

    /** Whether it commits the position of a newly assigned partition that has no offset yet. */
    default boolean commitsOnAssignment() {
        return false;
    }

    /** Whether it commits what its listener has handled, without being told to. */
    default boolean commitsByItself() {
        return false;
    }

    /** Whether the call on the consumer that is in progress on this thread is the container's, not the user's. */
    default boolean isContainersOwnCall() {
        return false;
    }

    /** Who is making the commit that is in progress on this thread. */
    default CommitCaller commitCaller() {
        return CommitCaller.APPLICATION;
    }

    /** How long the owner sleeps before its next poll, in nanoseconds. */
    default long idleBetweenPolls() {
        return 0;
    }

    /** Tells the owner not to sleep before a poll that it makes only because of the watchdog, or to sleep again. */
    default void skipIdle(boolean skip) {}
}
