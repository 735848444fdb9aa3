package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A problem has begun. A {@link Recovery} follows when it ends, unless the consumer has closed or died by then.
 *
 * @param consumer who has it
 * @param at when it began
 * @param problem what kind it is
 * @param detail the measurement beside its threshold, in words
 * @param phase what the consumer's thread was doing
 * @param inHand the record being worked on, if any
 * @param advice what to change
 * @param stack for a slow gap, the thread's stack and the owner of any lock that it waits for; otherwise empty
 */
public record Warning(
        ConsumerId consumer,
        Instant at,
        Problem problem,
        String detail,
        Phase phase,
        @Nullable InHand inHand,
        String advice,
        List<String> stack)
        implements WatchdogEvent {}
