package io.github.kafkawatchdog.internal.offsets;

import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * What {@link OffsetTracker} made of a request to commit.
 *
 * @param offsets what to send
 * @param leftOut the partitions whose offsets must not be sent, because they may be another member's by now
 */
public record Commit(Map<TopicPartition, OffsetAndMetadata> offsets, Set<TopicPartition> leftOut) {}
