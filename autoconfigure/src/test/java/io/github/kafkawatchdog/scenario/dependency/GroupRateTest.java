package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.WorkersControl;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** A group keeps to {@code rate}, as its dependency counts: every record of every call, failed ones too. */
@SideBySide
class GroupRateTest {

    private static final long SECOND = 1_000_000_000;
    private static final int MOST_IN_A_SECOND = 110;

    @AutoClose
    final Scenario scenario = new Scenario(12);

    private final List<Long> calledAt = new ArrayList<>();
    private final Set<RecordId> failedOnce = ConcurrentHashMap.newKeySet();

    private synchronized void count(int records) {
        calledAt.addAll(Collections.nCopies(records, System.nanoTime()));
    }

    private synchronized List<Long> calls() {
        return List.copyOf(calledAt);
    }

    private void failOneInTenOnce(ConsumerRecord<String, String> record) {
        if (record.offset() % 10 == 9 && failedOnce.add(RecordId.of(record))) {
            throw new IllegalStateException("Once");
        }
    }

    private void call(ConsumerRecord<String, String> record) {
        count(1);
        failOneInTenOnce(record);
        scenario.handle(record, 2);
    }

    private ServiceBuilder service(int workers) {
        return scenario.service().watchdog("workers", workers).watchdog("rate", "100/s");
    }

    private void send(Topic topic, int count) {
        topic.sendKeyed(count, number -> "key-" + number);
    }

    /** Waits for so many more calls, and returns their rate. */
    private long awaitCalls(int count) {
        int from = calls().size();
        Wait.until(count + " more calls", () -> calls().size() > from + count);
        List<Long> times = calls();
        return Math.round((double) count * SECOND / (times.get(from + count) - times.get(from)));
    }

    private void assertKeptToTheRate(String what, Object rates) {
        List<Long> times = calls();
        int busiest = 0;
        for (int first = 0, last = 0; last < times.size(); last++) {
            while (times.get(last) - times.get(first) >= SECOND) {
                first++;
            }
            busiest = Math.max(busiest, last - first + 1);
        }
        System.out.printf("At 100/s, %s: %s a second, and %d in the busiest%n", what, rates, busiest);
        assertThat(busiest).isLessThanOrEqualTo(MOST_IN_A_SECOND);
        assertThat(scenario.ledger().evictions()).isZero();
    }

    @ParameterizedTest
    @CsvSource({"EAGER,1", "COOPERATIVE,4", "CONSUMER,4"})
    void membersJoinAndLeave(Protocol protocol, int workers) {
        send(scenario.topic(), 12_000);
        List<Service> members = new ArrayList<>();
        List<Long> rates = new ArrayList<>();
        for (int size : new int[] {1, 2, 3, 4, 3, 2, 1}) {
            if (size > members.size()) {
                members.add(
                        service(workers).protocol(protocol).onRecord(this::call).start());
            } else {
                members.remove(0).close();
            }
            Wait.until(
                    "equal shares",
                    () -> members.stream()
                            .allMatch(
                                    it -> it.container().getAssignedPartitions().size() == 12 / size));
            rates.add(awaitCalls(200));
        }
        assertKeptToTheRate(protocol + " with 1 to 4 to 1 members", rates);
        assertThat(failedOnce).isNotEmpty();
    }

    /** Spring's own callback can wait half a second behind a fetch, while the workers have records to go on with. */
    @Test
    void aNewShareDoesNotWaitForTheRebalanceCallback() {
        CompletableFuture<Void> entered = new CompletableFuture<>();
        CompletableFuture<Void> mayReturn = new CompletableFuture<>();
        Service service = service(4)
                .containerProperties(it -> it.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                    @Override
                    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                        if (!partitions.isEmpty()) {
                            entered.complete(null);
                            mayReturn.join();
                        }
                    }
                }))
                .onRecord(this::call)
                .start();
        try {
            Wait.result(entered);
            assertThat(sumOfShares(List.of(service))).isEqualTo(100);
        } finally {
            mayReturn.complete(null);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void aBatchCountsAsItsRecordsAndSoDoesItsRetry(int workers) {
        send(scenario.topic(), 1200);
        service(workers)
                .onBatch(records -> {
                    count(records.size());
                    records.forEach(this::failOneInTenOnce);
                    scenario.handleAll(records, 0);
                })
                .start();
        assertKeptToTheRate("batches on " + workers, awaitCalls(500));
        assertThat(failedOnce).isNotEmpty();
    }

    @Test
    void theConsumersOfOneContainerShareIt() {
        send(scenario.topic(), 2400);
        service(1)
                .property("spring.kafka.listener.concurrency", 3)
                .onRecord(this::call)
                .start();
        awaitCalls(100);
        assertKeptToTheRate("concurrency 3", awaitCalls(300));
    }

    record OnPattern(GroupRateTest test) {

        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topicPattern = "${topic}.*")
        void receive(ConsumerRecord<String, String> record) {
            test.call(record);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"COOPERATIVE", "CONSUMER"})
    void aPatternsNewTopicAndNewPartitionsTakeTheirShareFromTheOthers(Protocol protocol) {
        send(scenario.topic(), 6000);
        List<Service> members = Stream.generate(() -> service(2)
                        .protocol(protocol)
                        .consumer("metadata.max.age.ms", 1000)
                        .bean(new OnPattern(this))
                        .start())
                .limit(2)
                .toList();
        awaitOwned(members, 12);
        List<Long> rates = new ArrayList<>(List.of(awaitCalls(200)));

        Topic added = scenario.addTopic("-more", 1);
        send(added, 1000);
        awaitOwned(members, 13);
        rates.add(awaitCalls(200));

        Wait.result(scenario.broker()
                .admin()
                .createPartitions(Map.of(added.name(), NewPartitions.increaseTo(2)))
                .all());
        awaitOwned(members, 14);
        rates.add(awaitCalls(200));
        assertKeptToTheRate(protocol + " with a new topic, then an empty new partition", rates);
        Wait.until("shares that add up to the rate", () -> Math.abs(sumOfShares(members) - 100) < 0.01);
    }

    private static void awaitOwned(List<Service> members, int partitions) {
        Wait.until(partitions + " partitions, shared", () -> {
            List<Integer> owned = members.stream()
                    .map(it -> it.container().getAssignedPartitions().size())
                    .toList();
            return !owned.contains(0)
                    && owned.stream().mapToInt(Integer::intValue).sum() == partitions;
        });
    }

    private static double sumOfShares(List<Service> members) {
        return members.stream()
                .mapToDouble(
                        it -> DependentWork.workersOf(it).snapshot().limit().recordsPerSecond())
                .sum();
    }

    record WithRetryTopic(GroupRateTest test, AtomicInteger retried) {

        @RetryableTopic(attempts = "2", numPartitions = "12", replicationFactor = "1")
        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            test.count(1);
            if (!record.topic().equals(test.scenario.topic().name())) {
                retried.incrementAndGet();
            } else if (record.offset() % 3 > 0) {
                throw new IllegalStateException("Not yet");
            }
        }
    }

    @Test
    void retryTopicsShareItWithTheirListener() {
        send(scenario.topic(), 2400);
        AtomicInteger retried = new AtomicInteger();
        service(4)
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .bean(new ThreadPoolTaskScheduler())
                .bean(new WithRetryTopic(this, retried))
                .start();
        Wait.until("retries", () -> retried.get() > 20);
        assertKeptToTheRate("a retry topic with half the partitions", awaitCalls(300));
    }

    @Test
    void oneAMinuteCostsNoMembershipAndCanBeChangedWhileRunning() {
        send(scenario.topic(), 900);
        WorkersControl control = DependentWork.workersOf(
                service(1).watchdog("rate", "1/m").onRecord(this::call).start());
        // Longer than the interval and the session.
        Wait.sleep(7000);
        assertThat(calls()).hasSizeLessThanOrEqualTo(1);
        assertThat(scenario.members()).isOne();

        control.setRate(Rate.parse("100/s"));
        assertKeptToTheRate("after 1/m", awaitCalls(300));

        control.setRate(Rate.parse("1/h"));
        control.setRate(null);
        scenario.finish().assertClean();
    }
}
