package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.ConsumerId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A rebalance round has ended for one consumer.
 *
 * @param consumer the member
 * @param at when it ended
 * @param duration how long it took, from the first sign of it
 * @param trigger what started it, or {@code unknown}: a member is not told why the group rebalances
 * @param generation the new generation or member epoch
 * @param assignment all partitions that the member now owns
 * @param timeOutOfGroup how long the member was out, if this is its return after a departure
 */
public record Rebalance(
        ConsumerId consumer,
        Instant at,
        Duration duration,
        String trigger,
        int generation,
        List<TopicPartition> assignment,
        @Nullable Duration timeOutOfGroup)
        implements WatchdogEvent {}
