package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.ConsumerId;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * An operator has changed a listener through the endpoint.
 *
 * @param consumer the first of the consumers that it reached
 * @param at when it was carried out
 * @param change what was asked for, such as {@code workers=8} or {@code giveUp=orders-3@1207}
 * @param by the name of the request's principal, if it had one
 * @param consumers how many consumers it reached
 */
public record Request(
        ConsumerId consumer,
        Instant at,
        String change,
        @Nullable String by,
        int consumers) implements WatchdogEvent {}
