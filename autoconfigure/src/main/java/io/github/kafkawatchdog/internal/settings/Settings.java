package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;

/**
 * The watchdog's settings for one consumer.
 *
 * @param keepAlive zero unless {@code keep-alive} is set to a duration
 * @param automaticKeepAlive whether {@code keep-alive} is not set at all, so that a slice is kept alive while it works
 */
public record Settings(
        boolean observe,
        Duration budget,
        Duration warnAt,
        Duration window,
        Duration keepAlive,
        boolean automaticKeepAlive,
        Condition worstStatus,
        int workers,
        Order order) {

    public Settings withoutKeepAlive() {
        return new Settings(observe, budget, warnAt, window, Duration.ZERO, false, worstStatus, workers, order);
    }
}
