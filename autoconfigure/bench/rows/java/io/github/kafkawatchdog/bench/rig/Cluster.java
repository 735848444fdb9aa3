package io.github.kafkawatchdog.bench.rig;

import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.HashMap;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;

/** A real broker on loopback, in a JVM of its own so that it shares no heap with what is measured. */
public final class Cluster implements AutoCloseable {

    public static final int RECORD_BYTES = 1800;
    private static final int KEYS = 1009;

    private final Child broker = new Child(Cluster.class);
    private final String address = broker.ask(0, String.class);
    private final Admin admin = Admin.create(Map.of("bootstrap.servers", address));

    /** The broker's JVM. It answers 0 with its address, and any other number with a topic of that many partitions. */
    public static void main(String[] args) {
        Broker node = Broker.startPrivate(
                Map.of("group.consumer.heartbeat.interval.ms", "5000", "group.consumer.session.timeout.ms", "45000"));
        Runtime.getRuntime().addShutdownHook(new Thread(node::close));
        Child.serve(partitions -> partitions.equals(0)
                ? node.address()
                : node.newTopic("bench", (Integer) partitions).name());
    }

    public Admin admin() {
        return admin;
    }

    /** Makes a topic whose records each say, in their first four characters, how many milliseconds they cost. */
    public Source fill(int partitions, int records, IntUnaryOperator millis) {
        String topic = broker.ask(partitions, String.class);
        Map<String, Object> config = Map.of("bootstrap.servers", address, "batch.size", 65_536, "linger.ms", 50);
        Map<Integer, String> values = new HashMap<>();
        try (Producer<String, String> producer =
                new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            for (int i = 0; i < records; i++) {
                String value = values.computeIfAbsent(
                        millis.applyAsInt(i), cost -> "%04d".formatted(cost) + "x".repeat(RECORD_BYTES - 4));
                producer.send(new ProducerRecord<>(topic, i % partitions, "key-" + i % KEYS, value));
            }
        }
        return new Source(address, topic, partitions, records);
    }

    public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
        return Wait.result(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    }

    @Override
    public void close() {
        admin.close();
        broker.close();
    }
}
