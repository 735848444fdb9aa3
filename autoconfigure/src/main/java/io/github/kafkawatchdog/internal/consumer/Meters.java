package io.github.kafkawatchdog.internal.consumer;

/** Where the counting goes. */
@FunctionalInterface
public interface Meters {

    Meters NONE = watch -> Tally.NONE;

    Tally open(Watch watch);

    /** Called regularly, to drop meters that have outlived their use. */
    default void sweep() {}
}
