package io.github.kafkawatchdog.internal.workers.pump;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.workers.schedule.Fixtures;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What a member with a pattern asks of the brokers. Its own client knows only the topic {@code orders}. */
class RateShareTest {

    private final Map<String, Integer> cluster = new HashMap<>(Map.of("orders", 4, "other", 7, "__orders", 50));
    private final List<String> requests = new ArrayList<>();
    private long now;

    private final Consumer<String, String> client = Calls.consumerProxy((proxy, method, args) -> {
        if (method.getName().equals("subscription")) {
            return Set.of("orders");
        }
        requests.add(method.getName());
        return method.getName().equals("listTopics")
                ? cluster.keySet().stream().collect(Collectors.toMap(topic -> topic, this::partitionsOf))
                : partitionsOf((String) args[0]);
    });

    private final SharedScheduler<String, String> shared = new SharedScheduler<>(
            Fixtures.scheduler(
                    Fixtures.plan(1, Order.KEY, WorkerPlan.Delivery.SINGLE, WorkerPlan.Acks.AUTOMATIC), () -> 1),
            new ReentrantLock(),
            () -> now);

    @SuppressWarnings("unchecked")
    private final RateShare<String, String> share =
            new RateShare<>(shared, (PumpHost<String, String>) Proxy.newProxyInstance(
                    getClass().getClassLoader(),
                    new Class<?>[] {PumpHost.class},
                    (proxy, method, args) -> switch (method.getName()) {
                        case "topicPattern" -> Pattern.compile(".*orders.*");
                        case "relatedTopics" -> Set.of();
                        default -> client;
                    }));

    private Set<TopicPartition> assigned;

    @BeforeEach
    void start() {
        shared.update(scheduler -> scheduler.limit.setRate(Rate.parse("100/s"), now));
        rebalance();
    }

    private List<PartitionInfo> partitionsOf(String topic) {
        return Collections.nCopies(cluster.getOrDefault(topic, 0), new PartitionInfo(topic, 0, null, null, null));
    }

    private void rebalance() {
        assigned = Set.of(new TopicPartition("orders", 0), new TopicPartition("orders", 1));
        run(1);
    }

    private void run(int seconds) {
        for (int round = 0; round < 10 * seconds; round++) {
            now += Duration.ofMillis(100).toNanos();
            share.update(client, assigned, () -> now);
        }
    }

    private double recordsPerSecond() {
        return shared.snapshot().limit().recordsPerSecond();
    }

    @Test
    void findsNewPartitionsWithoutListingAllTopicsAgain() {
        assertThat(recordsPerSecond()).isEqualTo(50);

        cluster.put("orders", 5);
        run(2);
        assertThat(recordsPerSecond()).isEqualTo(40);

        run(600);
        assertThat(requests).containsOnlyOnce("listTopics");
    }

    @Test
    void aRebalanceCountsATopicThatOnlyAnotherMemberHasSeen() {
        cluster.put("orders-eu", 4);
        rebalance();
        assertThat(recordsPerSecond()).isEqualTo(25);

        run(10);
        assertThat(recordsPerSecond()).isEqualTo(25);
    }

    @Test
    void asksAboutFiveTopicsASecondAtMost() {
        IntStream.range(0, 200).forEach(number -> cluster.put("orders-" + number, 1));
        rebalance();
        requests.clear();
        run(300);
        assertThat(requests.size()).isBetween(200, 5 * 300);
    }
}
