package io.github.kafkawatchdog.internal.container.workers;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.ConsumerSeekAware;

/** A callback that seeks on a consumer, for a worker and for {@code onIdleContainer}. */
record DirectSeekCallback(Consumer<?, ?> consumer, @Nullable String group)
        implements ConsumerSeekAware.ConsumerSeekCallback {

    @Override
    public @Nullable String getGroupId() {
        return group;
    }

    @Override
    public void seek(String topic, int partition, long offset) {
        consumer.seek(new TopicPartition(topic, partition), offset);
    }

    @Override
    public void seek(String topic, int partition, Function<Long, Long> fromPosition) {
        seek(topic, partition, fromPosition.apply(consumer.position(new TopicPartition(topic, partition))));
    }

    @Override
    public void seekToBeginning(String topic, int partition) {
        seekToBeginning(List.of(new TopicPartition(topic, partition)));
    }

    @Override
    public void seekToBeginning(Collection<TopicPartition> partitions) {
        consumer.seekToBeginning(partitions);
    }

    @Override
    public void seekToEnd(String topic, int partition) {
        seekToEnd(List.of(new TopicPartition(topic, partition)));
    }

    @Override
    public void seekToEnd(Collection<TopicPartition> partitions) {
        consumer.seekToEnd(partitions);
    }

    @Override
    public void seekRelative(String topic, int partition, long offset, boolean toCurrent) {
        TopicPartition id = new TopicPartition(topic, partition);
        long origin;
        if (toCurrent) {
            origin = consumer.position(id);
        } else {
            Map<TopicPartition, Long> ends =
                    offset >= 0 ? consumer.beginningOffsets(List.of(id)) : consumer.endOffsets(List.of(id));
            origin = Objects.requireNonNull(ends.get(id));
        }
        consumer.seek(id, Math.max(0, origin + offset));
    }

    @Override
    public void seekToTimestamp(String topic, int partition, long timestamp) {
        seekToTimestamp(List.of(new TopicPartition(topic, partition)), timestamp);
    }

    @Override
    public void seekToTimestamp(Collection<TopicPartition> partitions, long timestamp) {
        consumer.offsetsForTimes(partitions.stream().distinct().collect(Collectors.toMap(id -> id, id -> timestamp)))
                .forEach((id, found) -> {
                    if (found != null) {
                        consumer.seek(id, found.offset());
                    }
                });
    }
}
