package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.ConsumerId;
import java.time.Instant;

/** Something that happened to one consumer. */
public interface WatchdogEvent {

    /** Returns the consumer that it happened to. */
    ConsumerId consumer();

    /** Returns when the watchdog learned of it. */
    Instant at();
}
