package io.github.kafkawatchdog.event;

import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Labelled;
import java.time.Instant;
import java.util.List;
import org.apache.kafka.common.TopicPartition;

/**
 * The client called its rebalance listener.
 *
 * @param consumer whose partitions they are
 * @param at when
 * @param change which callback it was
 * @param partitions the callback's argument
 */
public record PartitionsChanged(ConsumerId consumer, Instant at, Change change, List<TopicPartition> partitions)
        implements WatchdogEvent {

    /** The three callbacks of a rebalance listener. */
    public enum Change implements Labelled {
        /** The partitions are newly owned. */
        ASSIGNED,
        /** The partitions are being handed over in order; commits still land. */
        REVOKED,
        /** The partitions may have another owner already. */
        LOST
    }
}
