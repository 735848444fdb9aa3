package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.ConsumerId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A consumer has left its group.
 *
 * @param consumer who left
 * @param at when the watchdog learned of it
 * @param cause why
 * @param evidence the measurements behind the cause
 * @param advice what to change
 * @param timeOutOfGroup how long it had been out by then; in the history, the whole absence so far
 * @param partitions the partitions that it owned
 * @param uncommitted records handed to the listener and not committed; null where commits cannot be seen
 */
public record Departure(
        ConsumerId consumer,
        Instant at,
        Cause cause,
        String evidence,
        String advice,
        Duration timeOutOfGroup,
        List<TopicPartition> partitions,
        @Nullable Long uncommitted)
        implements WatchdogEvent {}
