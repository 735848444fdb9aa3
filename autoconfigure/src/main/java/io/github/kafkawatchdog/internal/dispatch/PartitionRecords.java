package io.github.kafkawatchdog.internal.dispatch;

import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** One partition's records from one client poll. Those from {@link #next} on are held. */
final class PartitionRecords<K, V> {

    private static final long AT_END = -1;

    final TopicPartition partition;
    final List<ConsumerRecord<K, V>> records;
    final int size;
    private final ConsumerRecords<K, V> source;

    /** The first record not handed out. */
    int next;

    /** Set once the partition was sought or given up: no more of these records may be handed out. */
    boolean released;

    private long clientAt = AT_END;

    PartitionRecords(TopicPartition partition, List<ConsumerRecord<K, V>> records, ConsumerRecords<K, V> source) {
        this.partition = partition;
        this.records = records;
        this.size = records.size();
        this.source = source;
    }

    int held() {
        return size - next;
    }

    /** Whether the client's own position differs from {@link #position()}. */
    boolean clientIsElsewhere() {
        return clientAt == AT_END ? next < size : clientAt != position().offset();
    }

    /** Seeks the client to {@link #position()}, keeping the records. */
    void moveClient(Consumer<K, V> client) {
        // Without the epoch, which would have to be validated before auto-commit covered the partition again.
        long offset = position().offset();
        client.seek(partition, offset);
        clientAt = offset;
    }

    /** The first record not handed out. Offsets have holes, so it is read from the record and never counted. */
    OffsetAndMetadata position() {
        return positionAt(next);
    }

    /** Like {@link #position()}, but past any trailing markers that the client skipped. Client 4.x only. */
    OffsetAndMetadata nextOffsetAt(int index) {
        OffsetAndMetadata clients = index == size ? source.nextOffsets().get(partition) : null;
        return clients != null ? clients : positionAt(index);
    }

    OffsetAndMetadata positionAt(int index) {
        // As in the client, the epoch is that of the record before the position, where there is one.
        ConsumerRecord<K, V> before = records.get(Math.max(0, index - 1));
        long offset = index < size ? records.get(index).offset() : before.offset() + 1;
        return new OffsetAndMetadata(offset, before.leaderEpoch(), "");
    }
}
