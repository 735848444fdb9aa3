package io.github.kafkawatchdog.bench.rig;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsResult.ListOffsetsResultInfo;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.serialization.StringSerializer;

/** Makes topics and asks about groups. It uses only Kafka's client, so that the peer's JVM can use it too. */
public final class Cluster implements AutoCloseable {

    private static final Duration PATIENCE = Duration.ofMinutes(1);

    private final String address;
    private final Admin admin;

    public Cluster(String address) {
        this.address = address;
        this.admin = Admin.create(Map.of("bootstrap.servers", address));
    }

    public Source fill(Load load) {
        return fill(load, Map.of());
    }

    public Source fill(Load load, Map<String, Object> producerSettings) {
        String topic = newTopic(load.partitions());
        try (Producer<String, String> producer = newProducer(50, producerSettings)) {
            for (int i = 0; i < load.records(); i++) {
                producer.send(load.record(topic, i));
            }
        }
        return new Source(address, topic, load.partitions(), load.records());
    }

    public Producer<String, String> newProducer(int lingerMillis) {
        return newProducer(lingerMillis, Map.of());
    }

    private Producer<String, String> newProducer(int lingerMillis, Map<String, Object> settings) {
        Map<String, Object> config =
                new HashMap<>(Map.of("bootstrap.servers", address, "batch.size", 65_536, "linger.ms", lingerMillis));
        config.putAll(settings);
        return new KafkaProducer<>(config, new StringSerializer(), new StringSerializer());
    }

    private String newTopic(int partitions) {
        String topic = "bench-" + UUID.randomUUID();
        result(admin.createTopics(List.of(new NewTopic(topic, partitions, (short) 1)))
                .all());
        // A write that comes before the leader is ready can leave an idempotent producer retrying out of sequence.
        await("leaders", () -> endOffsets(topic, partitions).size() == partitions);
        return topic;
    }

    /** How many records the topic has by now. */
    public long size(Source source) {
        return endOffsets(source.topic(), source.partitions()).stream()
                .mapToLong(Long::longValue)
                .sum();
    }

    private List<Long> endOffsets(String topic, int partitions) {
        Map<TopicPartition, OffsetSpec> ends = IntStream.range(0, partitions)
                .mapToObj(partition -> new TopicPartition(topic, partition))
                .collect(Collectors.toMap(Function.identity(), partition -> OffsetSpec.latest()));
        return result(admin.listOffsets(ends).all()).values().stream()
                .map(ListOffsetsResultInfo::offset)
                .toList();
    }

    /** Waits until so many members of the group each have a partition. */
    public void awaitMembers(String group, int count) {
        await("a whole group", () -> membersWithPartitions(group) == count);
    }

    private long membersWithPartitions(String group) {
        return result(admin.describeConsumerGroups(List.of(group)).all()).get(group).members().stream()
                .filter(member -> !member.assignment().topicPartitions().isEmpty())
                .count();
    }

    public Map<TopicPartition, OffsetAndMetadata> committed(String group) {
        return result(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    }

    /** The broker refuses questions about a topic or group that it does not know yet. */
    private static void await(String what, BooleanSupplier condition) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        Throwable refusal = null;
        while (System.nanoTime() - deadline < 0) {
            try {
                if (condition.getAsBoolean()) {
                    return;
                }
            } catch (CompletionException e) {
                if (!(e.getCause() instanceof ApiException)) {
                    throw e;
                }
                refusal = e.getCause();
            }
            Pause.of(Duration.ofMillis(50));
        }
        throw new IllegalStateException("Waited " + PATIENCE + " for " + what, refusal);
    }

    private static <T> T result(KafkaFuture<T> future) {
        return future.toCompletionStage().toCompletableFuture().join();
    }

    @Override
    public void close() {
        admin.close();
    }
}
