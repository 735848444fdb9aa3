package io.github.kafkawatchdog.internal.keepalive;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Keeps auto-commit from covering a running call, by standing the client at that call's first records. */
final class Checkpoint {

    private final Consumer<?, ?> client;

    /** Where the running call's records begin. Held records need no entry: the dispatcher stands the client on them. */
    private final Map<TopicPartition, Long> starts = new HashMap<>();

    /** Where the container left the partitions that are standing back. */
    private final Map<TopicPartition, Long> positions = new HashMap<>();

    Checkpoint(Consumer<?, ?> client) {
        this.client = client;
    }

    void polling() {
        starts.clear();
    }

    void polled(ConsumerRecords<?, ?> records) {
        for (TopicPartition partition : records.partitions()) {
            records.records(partition).stream().findFirst().ifPresent(first -> starts.put(partition, first.offset()));
        }
    }

    /** The container is about to seek, perhaps past records that it is still working on. */
    void leaving(TopicPartition partition, @Nullable Long position) {
        if (position != null) {
            starts.putIfAbsent(partition, position);
        }
    }

    /** Throws if a position is not known in time. The client must not be polled then. */
    void standBack(Duration timeout) {
        starts.forEach((partition, start) -> {
            if (!positions.containsKey(partition)) {
                long position = client.position(partition, timeout);
                client.seek(partition, Math.min(start, position));
                positions.put(partition, position);
            }
        });
    }

    /** Puts the client back where the container left it. */
    void restore() {
        positions.forEach(client::seek);
        positions.clear();
    }

    void forget(TopicPartition partition) {
        starts.remove(partition);
        positions.remove(partition);
    }
}
