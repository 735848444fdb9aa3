package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.time.Instant;

/**
 * The problem of an earlier {@link Warning} has ended.
 *
 * @param consumer who had it
 * @param at when it ended
 * @param problem what kind it was
 * @param lasted the time since the warning
 */
public record Recovery(ConsumerId consumer, Instant at, Problem problem, Duration lasted) implements WatchdogEvent {}
