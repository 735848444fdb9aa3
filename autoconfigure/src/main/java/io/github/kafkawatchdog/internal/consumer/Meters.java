package io.github.kafkawatchdog.internal.consumer;

/** Where the counting goes. */
@FunctionalInterface
public interface Meters {

    Meters NONE = watch -> ConsumerMetricsRecorder.NONE;

    ConsumerMetricsRecorder open(ConsumerMonitor watch);

    /** Called regularly, to drop meters that have outlived their use. */
    default void sweep() {}
}
