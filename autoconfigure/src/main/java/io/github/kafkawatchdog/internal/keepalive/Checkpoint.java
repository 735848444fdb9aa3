package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Keeps auto-commit from covering a running call, by seeking the client to that call's first records. */
final class Checkpoint {

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;

    /** The positions to restore when the container calls again, for the partitions that were sought back. */
    private final Map<TopicPartition, Long> positions = new HashMap<>();

    Checkpoint(Consumer<?, ?> client, OffsetTracker offsets) {
        this.client = client;
        this.offsets = offsets;
    }

    /** Throws if a position is not known in time. The client must not be polled then. */
    void seekBack(Duration timeout) {
        offsets.firstUnfinished().forEach((partition, first) -> {
            if (!positions.containsKey(partition)) {
                long position = client.position(partition, timeout);
                client.seek(partition, Math.min(first, position));
                positions.put(partition, position);
            }
        });
    }

    /** Puts the client back where the container left it. */
    void restore() {
        positions.forEach(client::seek);
        positions.clear();
    }

    /** Returns where the container left the partition, if it was sought back. */
    @Nullable
    Long forget(TopicPartition partition) {
        return positions.remove(partition);
    }
}
