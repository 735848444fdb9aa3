package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.internal.offsets.RememberedWork;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The records that have left the client and have not been delivered: at most one poll's for each partition.
 *
 * <p>The broker may no longer have them, so they leave here in four ways only: they are delivered, the application seeks
 * their partition back, the partition is given up, or a gap has passed its limit and they may have a new owner.
 */
final class HeldRecords<K, V> {

    private final Consumer<K, V> client;
    private final OffsetTracker offsets;
    private final RememberedWork remembered;
    private final Map<TopicPartition, PartitionRecords<K, V>> byPartition = new LinkedHashMap<>();

    HeldRecords(Consumer<K, V> client, OffsetTracker offsets, RememberedWork remembered) {
        this.remembered = remembered;
        this.client = client;
        this.offsets = offsets;
    }

    void add(ConsumerRecords<K, V> polled) {
        for (TopicPartition partition : polled.partitions()) {
            List<ConsumerRecord<K, V>> all = polled.records(partition);
            // From here on, the records that workers have finished are like any other hole in the offsets.
            List<ConsumerRecord<K, V>> records = all.isEmpty() ? all : remembered.unfinished(partition, all);
            if (!records.isEmpty()) {
                PartitionRecords<K, V> fetched = new PartitionRecords<>(partition, records, polled);
                offsets.fetched(
                        partition,
                        fetched.offsetAt(0),
                        fetched.end(),
                        records.get(0).leaderEpoch());
                PartitionRecords<K, V> earlier = byPartition.put(partition, fetched);
                if (earlier != null && earlier.held() > 0) {
                    byPartition.put(partition, join(earlier, fetched, polled));
                }
            }
        }
    }

    /** A partition with records here is fetched only if a callback resumes it during a paused poll. */
    private PartitionRecords<K, V> join(
            PartitionRecords<K, V> earlier, PartitionRecords<K, V> later, ConsumerRecords<K, V> polled) {

        List<ConsumerRecord<K, V>> joined = new ArrayList<>(earlier.range(earlier.next, earlier.size));
        later.records.stream()
                .filter(record -> record.offset() >= earlier.end())
                .forEach(joined::add);
        return new PartitionRecords<>(later.partition, joined, polled);
    }

    /** Includes the partitions that the last batch has used up. */
    Collection<PartitionRecords<K, V>> all() {
        return byPartition.values();
    }

    @Nullable
    PartitionRecords<K, V> of(TopicPartition partition) {
        return byPartition.get(partition);
    }

    Set<TopicPartition> partitions() {
        return byPartition.values().stream()
                .filter(records -> records.held() > 0)
                .map(records -> records.partition)
                .collect(Collectors.toSet());
    }

    int count() {
        int count = 0;
        for (PartitionRecords<K, V> records : byPartition.values()) {
            count += records.held();
        }
        return count;
    }

    boolean anyOutside(Set<TopicPartition> paused) {
        return byPartition.values().stream().anyMatch(it -> it.held() > 0 && !paused.contains(it.partition));
    }

    /** Forgets the partitions that are used up, once the client stands at their end. No batch may be out. */
    void prune() {
        byPartition.values().removeIf(records -> records.held() == 0 && alignClient(records.partition));
    }

    /** The partition has been sought or given up. */
    void release(TopicPartition partition) {
        PartitionRecords<K, V> records = byPartition.remove(partition);
        if (records != null) {
            records.released = true;
        }
    }

    /** The client is sought too: under {@code group.protocol=consumer}, it keeps a partition whose callback threw. */
    void drop(Collection<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            try {
                alignClient(partition);
            } catch (KafkaException seekFailed) {
                // Thrown on, it would be what makes the callback fail and the partition stay.
            }
            release(partition);
        }
    }

    void clear() {
        drop(List.copyOf(byPartition.keySet()));
    }

    /** Puts the client's positions on the first held records, and keeps the records. */
    void alignClient() {
        byPartition.keySet().forEach(this::alignClient);
    }

    /** Gives the records back to the client, which will fetch them again if it still owns them. */
    void rewind() {
        for (TopicPartition partition : List.copyOf(byPartition.keySet())) {
            if (alignClient(partition)) {
                release(partition);
            }
        }
    }

    private boolean alignClient(TopicPartition partition) {
        OffsetAndMetadata position = offsets.position(partition);
        try {
            if (position != null) {
                // Without the epoch, which would have to be validated before auto-commit covered the partition again.
                client.seek(partition, position.offset());
                offsets.clientMoved(partition, position.offset());
            }
            return true;
        } catch (IllegalStateException notAssigned) {
            // The records stay held: only the rebalance callback may say that they are no longer ours.
            return false;
        }
    }
}
