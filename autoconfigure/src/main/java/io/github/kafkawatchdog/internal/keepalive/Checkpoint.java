package io.github.kafkawatchdog.internal.keepalive;

import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** Keeps auto-commit from covering a running call, by standing the client at that call's first records. */
final class Checkpoint {

    private final Consumer<?, ?> client;

    /** Where the last poll's records began. Held records need no entry: the dispatcher stands the client on them. */
    private final Map<TopicPartition, Long> starts = new HashMap<>();

    private final Map<TopicPartition, Long> positions = new HashMap<>();

    Checkpoint(Consumer<?, ?> client) {
        this.client = client;
    }

    void polled(ConsumerRecords<?, ?> records) {
        starts.clear();
        for (TopicPartition partition : records.partitions()) {
            records.records(partition).stream().findFirst().ifPresent(first -> starts.put(partition, first.offset()));
        }
    }

    void standBack() {
        starts.forEach((partition, start) -> {
            if (!positions.containsKey(partition)) {
                long position = client.position(partition);
                positions.put(partition, position);
                client.seek(partition, Math.min(start, position));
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
