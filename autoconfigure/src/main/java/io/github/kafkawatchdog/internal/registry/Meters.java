package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.internal.monitor.ConsumerMetricsRecorder;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;

/** Where the counting goes. */
@FunctionalInterface
public interface Meters {

    Meters NONE = watch -> ConsumerMetricsRecorder.NONE;

    ConsumerMetricsRecorder open(ConsumerMonitor watch);

    /** Called regularly, to drop meters that have outlived their use. */
    default void sweep() {}
}
