package io.github.kafkawatchdog.internal.keepalive;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;

/**
 * Commits the first position of a partition that arrives during a call and has no committed offset.
 *
 * <p>A container does that in its assigned callback, which is put off. Were the partition to move on first, its next
 * owner would start at the latest offset again, and skip all that was written in between.
 */
final class Anchors {

    private static final Duration TIMEOUT = Duration.ofMillis(500);

    private final Consumer<?, ?> client;
    private final Set<TopicPartition> wanted = new HashSet<>();

    Anchors(Consumer<?, ?> client) {
        this.client = client;
    }

    void want(Collection<TopicPartition> partitions) {
        wanted.addAll(partitions);
    }

    /** The container is back, and sees to the rest. */
    void clear() {
        wanted.clear();
    }

    /** What fails is tried again at the next call. Throws only a wakeup. */
    void commit() {
        if (wanted.isEmpty()) {
            return;
        }
        try {
            wanted.retainAll(client.assignment());
            Map<TopicPartition, OffsetAndMetadata> committed = client.committed(Set.copyOf(wanted), TIMEOUT);
            Map<TopicPartition, OffsetAndMetadata> first = new HashMap<>();
            for (TopicPartition partition : wanted) {
                if (committed.get(partition) == null) {
                    first.put(partition, new OffsetAndMetadata(client.position(partition, TIMEOUT)));
                }
            }
            if (!first.isEmpty()) {
                client.commitSync(first, TIMEOUT);
            }
            wanted.clear();
        } catch (WakeupException wakeup) {
            throw wakeup;
        } catch (KafkaException notNow) {
            // A rebalance or a slow broker. Anything worse comes out of the next poll too.
        }
    }
}
