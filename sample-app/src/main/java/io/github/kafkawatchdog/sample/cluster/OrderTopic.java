package io.github.kafkawatchdog.sample.cluster;

import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.Order;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.MemberDescription;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.springframework.kafka.core.KafkaOperations;

/**
 * A topic that is created for one run and deleted afterwards, with its dead-letter topic, and the broker's view of the
 * group that reads it.
 * Order {@code n} is stored in partition {@code n % 6} at offset {@code n / 6}, so the committed offsets tell which
 * orders are committed.
 */
public final class OrderTopic implements AutoCloseable {

    public static final String GROUP = "watchdog-sample";
    public static final int PARTITIONS = 6;

    private static final long TIMEOUT_SECONDS = 30;
    private static final Set<GroupState> REBALANCING = Set.of(
            GroupState.PREPARING_REBALANCE,
            GroupState.COMPLETING_REBALANCE,
            GroupState.ASSIGNING,
            GroupState.RECONCILING);

    private final String name = GROUP + "-" + UUID.randomUUID().toString().substring(0, 8);
    private final Admin admin;
    private final KafkaOperations<String, Order> kafka;
    private volatile int placed;
    private boolean lastSendFailed;
    private long[] alreadyStored = new long[PARTITIONS];

    public OrderTopic(Admin admin, KafkaOperations<String, Order> kafka) {
        this.admin = admin;
        this.kafka = kafka;
        NewTopic topic = new NewTopic(name, Optional.of(PARTITIONS), Optional.empty());
        NewTopic deadLetters = new NewTopic(deadLetterName(), Optional.of(1), Optional.empty());
        await(admin.createTopics(List.of(topic, deadLetters)).all(), "create a topic");
    }

    public String name() {
        return name;
    }

    public String deadLetterName() {
        return name + "-dlt";
    }

    public int placed() {
        return placed;
    }

    /** Sends the next orders, and waits until the broker has them. */
    public synchronized void place(int count) {
        int end = Math.min(placed + count, ChargeLog.MAX_ORDERS);
        // A failed send may have stored some of its orders. A second copy would shift the offsets of all later ones.
        if (lastSendFailed) {
            alreadyStored = endOffsets();
        }
        lastSendFailed = true;
        CompletableFuture<?>[] sent = IntStream.range(placed, end)
                .filter(id -> id / PARTITIONS >= alreadyStored[id % PARTITIONS])
                .mapToObj(id -> kafka.send(name, id % PARTITIONS, "order-" + id, new Order(id, 500 + id % 9500)))
                .toArray(CompletableFuture[]::new);
        kafka.flush();
        await(CompletableFuture.allOf(sent), "store orders");
        lastSendFailed = false;
        placed = end;
    }

    private long[] endOffsets() {
        return IntStream.range(0, PARTITIONS)
                .mapToObj(number -> new TopicPartition(name, number))
                .map(partition -> admin.listOffsets(Map.of(partition, OffsetSpec.latest()))
                        .partitionResult(partition))
                .mapToLong(result -> await(result, "list end offsets").offset())
                .toArray();
    }

    public GroupSnapshot group() {
        Optional<ConsumerGroupDescription> group = describeGroup();
        Map<String, String> members = new HashMap<>();
        Map<TopicPartition, String> owners = new HashMap<>();
        for (MemberDescription member :
                group.map(ConsumerGroupDescription::members).orElse(List.of())) {
            members.put(member.consumerId(), member.clientId());
            member.assignment().topicPartitions().forEach(partition -> owners.put(partition, member.clientId()));
        }
        boolean rebalancing =
                group.filter(it -> REBALANCING.contains(it.groupState())).isPresent();
        return new GroupSnapshot(rebalancing, members, partitions(owners));
    }

    private List<Partition> partitions(Map<TopicPartition, String> owners) {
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

    /** Empty until the first instance has joined. */
    private Optional<ConsumerGroupDescription> describeGroup() {
        try {
            Map<String, ConsumerGroupDescription> groups =
                    await(admin.describeConsumerGroups(List.of(GROUP)).all(), "describe the group");
            return Optional.of(Objects.requireNonNull(groups.get(GROUP)));
        } catch (KafkaException e) {
            if (e.getCause() instanceof GroupIdNotFoundException) {
                return Optional.empty();
            }
            throw e;
        }
    }

    @Override
    public void close() {
        await(admin.deleteTopics(List.of(name, deadLetterName())).all(), "delete the topic " + name);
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
