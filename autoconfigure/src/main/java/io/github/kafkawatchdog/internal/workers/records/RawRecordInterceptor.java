package io.github.kafkawatchdog.internal.workers.records;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The first interceptor of a client that fetches bytes for workers. The client makes it, from its class name. */
public final class RawRecordInterceptor<K, V> implements ConsumerInterceptor<K, V> {

    /** The client setting whose value is the consumer's {@link RecordReader}. */
    public static final String READER = "kafka.watchdog.record.reader";

    private @Nullable RecordReader<K, V> reader;

    @Override
    @SuppressWarnings("unchecked")
    public void configure(Map<String, ?> config) {
        reader = (RecordReader<K, V>) config.get(READER);
    }

    @Override
    @SuppressWarnings({"unchecked", "deprecation", "removal"}) // the only constructor that client 3.9 has
    public ConsumerRecords<K, V> onConsume(ConsumerRecords<K, V> fetched) {
        RecordReader<K, V> ownReader = Objects.requireNonNull(reader);
        Map<TopicPartition, List<ConsumerRecord<K, V>>> raw = new LinkedHashMap<>();
        for (TopicPartition partition : fetched.partitions()) {
            List<ConsumerRecord<K, V>> records = fetched.records(partition);
            List<ConsumerRecord<K, V>> wrapped = new ArrayList<>(records.size());
            for (ConsumerRecord<K, V> record : records) {
                wrapped.add(new RawRecord<>((ConsumerRecord<byte[], byte[]>) record, ownReader));
            }
            raw.put(partition, wrapped);
        }
        ownReader.fetched(raw);
        return ClientSettings.CLIENT_4 ? new ConsumerRecords<>(raw, fetched.nextOffsets()) : new ConsumerRecords<>(raw);
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

    @Override
    public void close() {}
}
