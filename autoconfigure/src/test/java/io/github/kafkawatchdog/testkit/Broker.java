package io.github.kafkawatchdog.testkit;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.serialization.StringSerializer;

/** A Kafka cluster for tests, and the clients through which they feed and inspect it. */
public final class Broker implements AutoCloseable {

    /** Names a one-node plaintext broker, as {@code host:port}, to use in place of the shared one. */
    public static final String ADDRESS_PROPERTY = "test.bootstrap-servers";

    private static Broker shared;

    private final BrokerNode node;
    private final String address;
    private final Admin admin;
    private final Producer<String, String> producer;

    private Broker(BrokerNode node, String address) {
        this.node = node;
        this.address = address;
        this.admin = Admin.create(Map.of("bootstrap.servers", address));
        this.producer = newProducer(Map.of());
    }

    /** The broker that all scenarios in this JVM share. Never stop it. */
    public static synchronized Broker shared() {
        if (shared == null) {
            String outside = System.getProperty(ADDRESS_PROPERTY);
            shared = outside == null ? startPrivate(Map.of()) : new Broker(null, outside);
            Runtime.getRuntime().addShutdownHook(new Thread(shared::close));
        }
        return shared;
    }

    /** A broker of the caller's own, to stop and restart, with these settings over {@code broker.properties}. */
    public static Broker startPrivate(Map<String, String> settings) {
        try {
            BrokerNode node = new BrokerNode(settings);
            node.start();
            Broker broker = new Broker(node, node.address());
            broker.awaitCoordinator();
            return broker;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String address() {
        return address;
    }

    public Admin admin() {
        return admin;
    }

    /** Creates a topic whose name starts with the prefix and is unique. */
    public Topic newTopic(String prefix, int partitions) {
        return createTopic(prefix + "-" + UUID.randomUUID().toString().substring(0, 8), partitions);
    }

    public Topic createTopic(String name, int partitions) {
        Uuid id = Wait.result(admin.createTopics(List.of(new NewTopic(name, partitions, (short) 1)))
                .topicId(name));
        Topic topic = new Topic(this, name, partitions);
        // A write that comes before the leader is ready can leave an idempotent producer retrying out of sequence.
        Wait.patiently("leaders for " + name)
                .ignoreExceptions()
                .until(() -> id.equals(topicId(name)) && topic.endOffsets().size() == partitions);
        return topic;
    }

    public Map<TopicPartition, Long> committed(String group) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        Wait.result(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .forEach((partition, committed) -> {
                    if (committed != null) {
                        offsets.put(partition, committed.offset());
                    }
                });
        return offsets;
    }

    /** Stops a private broker, keeping its ports and data. */
    public void stop() {
        node.stop();
    }

    /** Starts a private broker again, stopping it first if it is running. */
    public void restart() {
        node.stop();
        node.start();
    }

    @Override
    public void close() {
        producer.close(Duration.ZERO);
        admin.close(Duration.ZERO);
        if (node != null) {
            node.close();
        }
    }

    Producer<String, String> producer() {
        return producer;
    }

    Producer<String, String> newProducer(Map<String, Object> settings) {
        Map<String, Object> config = new HashMap<>(settings);
        config.put("bootstrap.servers", address);
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    /** The broker learns of a change after the controller, so it may still have a deleted topic of this name. */
    private Uuid topicId(String name) {
        return Wait.result(admin.describeTopics(List.of(name)).allTopicNames())
                .get(name)
                .topicId();
    }

    /** The first question about a group makes the broker create its offsets topic. */
    private void awaitCoordinator() {
        committed("warm-up");
    }
}
