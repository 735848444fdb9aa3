package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Keeps auto-commit from covering a running call, by seeking the client to that call's first records. */
final class Checkpoint {

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;

    private final Set<TopicPartition> soughtBack = new HashSet<>();

    Checkpoint(Consumer<?, ?> client, OffsetTracker offsets) {
        this.client = client;
        this.offsets = offsets;
    }

    /** Throws if a position is not known in time. The client must not be polled then. */
    void seekBack(Duration timeout) {
        offsets.firstUnfinished().forEach((partition, first) -> {
            if (!soughtBack.contains(partition)) {
                long position = client.position(partition, timeout);
                offsets.clientIsAt(partition, position);
                seek(partition, Math.min(first, position));
                soughtBack.add(partition);
            }
        });
    }

    /** Puts the client back at the application's positions. */
    void restore() {
        for (TopicPartition partition : soughtBack) {
            OffsetAndMetadata position = offsets.position(partition);
            if (position != null) {
                seek(partition, position.offset());
            }
        }
        soughtBack.clear();
    }

    void forget(Collection<TopicPartition> partitions) {
        partitions.forEach(soughtBack::remove);
    }

    private void seek(TopicPartition partition, long offset) {
        client.seek(partition, offset);
        offsets.clientMoved(partition, offset);
    }
}
