package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;

/** The watchdog's settings for one consumer. A zero keep-alive means off. */
public record Settings(
        boolean observe,
        Duration budget,
        Duration warnAt,
        Duration window,
        Duration keepAlive,
        Condition worstStatus,
        int workers,
        Order order) {

    public Settings withoutKeepAlive() {
        return new Settings(observe, budget, warnAt, window, Duration.ZERO, worstStatus, workers, order);
    }
}
