package io.github.kafkawatchdog.testkit;

import io.github.kafkawatchdog.KafkaWatchdog;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** Hand-written loops on a scenario's topic. */
public final class Loops {

    public static final Duration POLL = Duration.ofMillis(100);

    private Loops() {}

    public static Map<String, Object> config(Scenario scenario, Map<String, Object> changes) {
        Map<String, Object> config = new HashMap<>();
        config.put("bootstrap.servers", scenario.broker().address());
        config.put("group.id", scenario.group());
        config.put("auto.offset.reset", "earliest");
        config.put("enable.auto.commit", false);
        config.put("max.poll.interval.ms", 4000);
        config.put("key.deserializer", StringDeserializer.class);
        config.put("value.deserializer", StringDeserializer.class);
        config.putAll(changes);
        return config;
    }

    public static Consumer<String, String> watched(Service service, Map<String, Object> config) {
        return service.bean(KafkaWatchdog.class).watch("loop", new KafkaConsumer<>(config), config);
    }

    /** Polls until records come. */
    public static ConsumerRecords<String, String> nextBatch(Consumer<String, String> consumer) {
        return Wait.patiently("records").until(() -> consumer.poll(POLL), records -> !records.isEmpty());
    }

    /** The offset after each partition's last record. */
    public static Map<TopicPartition, OffsetAndMetadata> ends(Iterable<ConsumerRecord<String, String>> records) {
        Map<TopicPartition, OffsetAndMetadata> ends = new HashMap<>();
        records.forEach(it -> ends.put(RecordId.of(it).partition(), new OffsetAndMetadata(it.offset() + 1)));
        return ends;
    }
}
