package io.github.kafkawatchdog.sample.cluster;

import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.Order;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.KafkaOperations;

/**
 * A topic of its own for one run, deleted afterwards, and the broker's view of the group that reads it. Orders go
 * round the partitions, so a partition and an offset name one order.
 */
public final class OrderTopic implements AutoCloseable {

    public static final String GROUP = "watchdog-sample";
    public static final int PARTITIONS = 6;

    private static final long TIMEOUT_SECONDS = 30;

    private final String name = GROUP + "-" + UUID.randomUUID().toString().substring(0, 8);
    private final Admin admin;
    private final KafkaOperations<String, Order> kafka;
    private volatile int placed;

    /** One partition, with the client id of its owner. It has none during a rebalance. */
    public record Partition(int number, @Nullable String owner, long committed, long lag) {

        /** The ids of the orders that the group has committed. */
        public IntStream committedOrders() {
            return IntStream.range(0, (int) committed).map(offset -> offset * PARTITIONS + number);
        }
    }

    public OrderTopic(Admin admin, KafkaOperations<String, Order> kafka) {
        this.admin = admin;
        this.kafka = kafka;
        NewTopic topic = new NewTopic(name, Optional.of(PARTITIONS), Optional.empty());
        await(admin.createTopics(List.of(topic)).all(), "create a topic");
    }

    public String name() {
        return name;
    }

    /** Sends the next orders, and waits until the broker has them. */
    public synchronized void place(int count) {
        int end = Math.min(placed + count, ChargeLog.MAX_ORDERS);
        CompletableFuture<?>[] sent = IntStream.range(placed, end)
                .mapToObj(id -> kafka.send(name, id % PARTITIONS, "order-" + id, new Order(id, 500 + id % 9500)))
                .toArray(CompletableFuture[]::new);
        kafka.flush();
        await(CompletableFuture.allOf(sent), "take orders");
        placed = end;
    }

    public List<Partition> partitions() {
        Map<TopicPartition, String> owners = owners();
        Map<TopicPartition, OffsetAndMetadata> offsets =
                await(admin.listConsumerGroupOffsets(GROUP).partitionsToOffsetAndMetadata(), "list offsets");
        List<Partition> partitions = new ArrayList<>();
        for (int number = 0; number < PARTITIONS; number++) {
            TopicPartition partition = new TopicPartition(name, number);
            OffsetAndMetadata offset = offsets.get(partition);
            long committed = offset == null ? 0 : offset.offset();
            int end = (placed + PARTITIONS - 1 - number) / PARTITIONS;
            partitions.add(new Partition(number, owners.get(partition), committed, Math.max(0, end - committed)));
        }
        return partitions;
    }

    private Map<TopicPartition, String> owners() {
        Map<TopicPartition, String> owners = new HashMap<>();
        for (MemberDescription member : members()) {
            member.assignment().topicPartitions().forEach(partition -> owners.put(partition, member.clientId()));
        }
        return owners;
    }

    private Iterable<MemberDescription> members() {
        try {
            return await(admin.describeConsumerGroups(List.of(GROUP)).all(), "describe the group").values().stream()
                    .flatMap(group -> group.members().stream())
                    .toList();
        } catch (KafkaException e) {
            if (e.getCause() instanceof GroupIdNotFoundException) {
                return List.of(); // Nobody has joined yet.
            }
            throw e;
        }
    }

    @Override
    public void close() {
        await(admin.deleteTopics(List.of(name)).all(), "delete the topic " + name);
    }

    private static <T> T await(Future<T> future, String what) {
        try {
            return future.get(TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (ExecutionException e) {
            throw new KafkaException("Kafka failed to " + what, e.getCause());
        } catch (TimeoutException e) {
            throw new KafkaException(
                    "Kafka did not %s within %d s. Check bootstrap-servers.".formatted(what, TIMEOUT_SECONDS), e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new KafkaException("Interrupted while waiting for Kafka to " + what, e);
        }
    }
}
