package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.CommitFailure;

/** Counts what happens to one consumer. Times are in nanoseconds. */
public interface ConsumerMetricsRecorder {

    ConsumerMetricsRecorder NONE = new ConsumerMetricsRecorder() {};

    default void gap(long nanos) {}

    default void cut() {}

    default void commit(long nanos) {}

    default void commitFailed(CommitFailure kind) {}

    default void event(WatchdogEvent event) {}

    default void close() {}
}
