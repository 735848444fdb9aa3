package io.github.kafkawatchdog.internal.dispatch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * The records that have left the client and not yet been handed out: at most one poll's.
 *
 * <p>A record leaves here in three ways only: it is handed out, the client has been sought, or the partition has been
 * given up. Until then, the position of its partition is the first held record.
 */
final class HeldRecords<K, V> {

    /** Long enough for a round trip to the client's background thread. */
    private static final Duration POSITION_TIMEOUT = Duration.ofMillis(500);

    private final Consumer<K, V> client;
    private final Map<TopicPartition, PartitionRecords<K, V>> runs = new LinkedHashMap<>();

    /** Partitions that were sought in the middle of their records. They go first when they come back. */
    private final Set<TopicPartition> retried = new LinkedHashSet<>();

    final HandedBack handedBack = new HandedBack(this::callersPosition);

    HeldRecords(Consumer<K, V> client) {
        this.client = client;
    }

    void add(ConsumerRecords<K, V> polled) {
        if (!retried.isEmpty()) {
            // A slice that succeeds resets Spring's retry count, so a poison record would be retried for ever.
            retried.removeIf(partition -> add(partition, polled));
        }
        for (TopicPartition partition : polled.partitions()) {
            add(partition, polled);
        }
    }

    private boolean add(TopicPartition partition, ConsumerRecords<K, V> polled) {
        List<ConsumerRecord<K, V>> records = polled.records(partition);
        PartitionRecords<K, V> earlier = runs.get(partition);
        if (records.isEmpty()) {
            return false;
        }
        if (earlier == null || earlier.held() == 0) {
            runs.put(partition, new PartitionRecords<>(partition, records, polled));
            return true;
        }
        // The partition was added just above, or a callback resumed it during a paused poll.
        long last = earlier.records.get(earlier.size - 1).offset();
        List<ConsumerRecord<K, V>> joined = new ArrayList<>(earlier.records.subList(earlier.next, earlier.size));
        records.stream().filter(record -> record.offset() > last).forEach(joined::add);
        runs.put(partition, new PartitionRecords<>(partition, joined, polled));
        return true;
    }

    Collection<PartitionRecords<K, V>> runs() {
        return runs.values();
    }

    int count() {
        int count = 0;
        for (PartitionRecords<K, V> run : runs.values()) {
            count += run.held();
        }
        return count;
    }

    boolean anyOutside(Set<TopicPartition> paused) {
        return runs.values().stream().anyMatch(run -> run.held() > 0 && !paused.contains(run.partition));
    }

    /** Forgets the runs that are used up. Call it only when no batch refers to them any more. */
    void prune() {
        runs.values().removeIf(run -> run.held() == 0 && !run.clientIsElsewhere());
    }

    /** Takes note of a seek that has succeeded, and returns whether it was among this poll's partitions. */
    boolean sought(TopicPartition partition) {
        boolean known = release(partition);
        if (known) {
            retried.add(partition);
        }
        return known;
    }

    /** The client is sought too: under {@code group.protocol=consumer}, it keeps a partition whose callback threw. */
    void givenUp(Collection<TopicPartition> partitions) {
        for (TopicPartition partition : partitions) {
            PartitionRecords<K, V> run = runs.get(partition);
            try {
                if (run != null) {
                    align(run);
                }
            } catch (KafkaException seekFailed) {
                // Thrown on, it would be what makes the callback fail and the partition stay.
            }
            release(partition);
            retried.remove(partition);
        }
    }

    void clear() {
        givenUp(List.copyOf(runs.keySet()));
        retried.clear();
        handedBack.clear();
    }

    private boolean release(TopicPartition partition) {
        PartitionRecords<K, V> run = runs.remove(partition);
        if (run != null) {
            run.released = true;
        }
        return run != null;
    }

    /** Puts the client's positions on the first held records, and keeps the records. */
    void alignClient() {
        for (PartitionRecords<K, V> run : runs.values()) {
            align(run);
        }
    }

    /** Gives the records back to the client, which will fetch them again. */
    void rewind() {
        for (PartitionRecords<K, V> run : List.copyOf(runs.values())) {
            if (align(run)) {
                release(run.partition);
            }
        }
    }

    private boolean align(PartitionRecords<K, V> run) {
        try {
            if (run.clientIsElsewhere()) {
                run.moveClient(client);
            }
            return true;
        } catch (IllegalStateException notAssigned) {
            // The records stay held: only the rebalance callback may say that they are no longer ours.
            return false;
        }
    }

    /** Returns the position if it is not the client's own. */
    @Nullable
    OffsetAndMetadata position(TopicPartition partition) {
        PartitionRecords<K, V> run = runs.get(partition);
        return run != null && run.clientIsElsewhere() ? run.position() : null;
    }

    /** Returns what a commit without arguments must commit, if that is not the client's own positions. */
    @Nullable
    Map<TopicPartition, OffsetAndMetadata> positions() {
        if (runs.values().stream().noneMatch(PartitionRecords::clientIsElsewhere)) {
            return null;
        }
        Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();
        for (TopicPartition partition : client.assignment()) {
            OffsetAndMetadata position = callersPosition(partition);
            if (position != null) {
                positions.put(partition, position);
            }
        }
        return positions;
    }

    private @Nullable OffsetAndMetadata callersPosition(TopicPartition partition) {
        PartitionRecords<K, V> run = runs.get(partition);
        return run != null ? run.position() : clientPosition(partition);
    }

    private @Nullable OffsetAndMetadata clientPosition(TopicPartition partition) {
        try {
            return new OffsetAndMetadata(client.position(partition, POSITION_TIMEOUT));
        } catch (TimeoutException | IllegalStateException noPositionOrNotAssigned) {
            // The client's own commit leaves such a partition out too.
            return null;
        } catch (WakeupException wakeup) {
            // An asynchronous commit never throws this, so it is left for the next call that blocks.
            try {
                return clientPosition(partition);
            } finally {
                client.wakeup();
            }
        }
    }
}
