package io.github.kafkawatchdog.bench.dispatch;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;

/** Makes real clients that join a real group, and from then on return the same full poll at no cost. */
final class CannedClients extends DefaultKafkaConsumerFactory<Object, Object> {

    CannedClients() {
        super(Map.of("key.deserializer", StringDeserializer.class, "value.deserializer", StringDeserializer.class));
    }

    @Override
    protected Consumer<Object, Object> createRawConsumer(Map<String, Object> config) {
        int count = Integer.parseInt(config.get("max.poll.records").toString());
        return new KafkaConsumer<>(config) {
            private ConsumerRecords<Object, Object> canned;
            private boolean paused;

            @Override
            public ConsumerRecords<Object, Object> poll(Duration timeout) {
                while (canned == null) {
                    super.poll(Duration.ofMillis(50));
                    canned = assignment().isEmpty() ? null : spread(count, List.copyOf(assignment()));
                }
                return paused ? ConsumerRecords.empty() : canned;
            }

            @Override
            public void pause(Collection<TopicPartition> partitions) {
                super.pause(partitions);
                paused = true;
            }

            @Override
            public void resume(Collection<TopicPartition> partitions) {
                super.resume(partitions);
                paused = false;
            }
        };
    }

    private static ConsumerRecords<Object, Object> spread(int count, List<TopicPartition> partitions) {
        Map<TopicPartition, List<ConsumerRecord<Object, Object>>> records = new HashMap<>();
        Map<TopicPartition, OffsetAndMetadata> next = new HashMap<>();
        for (int i = 0; i < count; i++) {
            TopicPartition partition = partitions.get(i % partitions.size());
            List<ConsumerRecord<Object, Object>> run = records.computeIfAbsent(partition, key -> new ArrayList<>());
            run.add(new ConsumerRecord<>(partition.topic(), partition.partition(), run.size(), "key", "value"));
            next.put(partition, new OffsetAndMetadata(run.size()));
        }
        return new ConsumerRecords<>(records, next);
    }
}
