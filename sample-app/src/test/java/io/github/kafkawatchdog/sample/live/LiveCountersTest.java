package io.github.kafkawatchdog.sample.live;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.github.kafkawatchdog.sample.SampleTest;
import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

/** The page's counters against what happens on a real broker. */
@SampleTest
class LiveCountersTest {

    private final Set<Long> lostValues = ConcurrentHashMap.newKeySet();

    @Autowired
    LiveMode live;

    @Autowired
    Admin admin;

    private Deployment deployment;

    @BeforeEach
    void start() {
        live.start();
        deployment = live.deployment();
        awaitWork();
    }

    @AfterEach
    void stop() throws InterruptedException {
        live.stop();
    }

    @Test
    void noOrderIsLostAcrossSwitchesAddsAndRemoves() throws InterruptedException {
        restartAs(Strategy.OBSERVED);
        deployment.downstream().latency(Duration.ofMillis(150));
        until(state -> assertThat(state.count().evictions()).isPositive());

        // At this latency there is a backlog, and calls are in progress, at every change.
        for (Strategy next :
                List.of(Strategy.PROTECTED, Strategy.WORKERS, Strategy.STAGED, Strategy.WORKERS, Strategy.PROTECTED)) {
            deployment.topic().place(150);
            restartAs(next);
            awaitWork();
            deployment.add();
            awaitWork();
            deployment.remove();
        }

        int placed = deployment.topic().placed();
        deployment.downstream().latency(Duration.ZERO);
        until(state -> assertThat(IntStream.range(0, placed)).allMatch(deployment.charges()::hasHandled));
        assertThat(lostValues).containsExactly(0L);
        assertThat(live.state().count().repeatedAfter()).containsKey("observed");
    }

    @Test
    void anOrderThatGoesMissingAfterItsCommitIsCountedAsLost() throws InterruptedException {
        restartAs(Strategy.STAGED);
        deployment.downstream().latency(Duration.ofSeconds(1));
        until(state -> assertThat(deployment.table().unsettled()).hasSizeGreaterThan(100));

        deployment.table().clear();

        int placed = deployment.topic().placed();
        deployment.downstream().latency(Duration.ZERO);
        until(state -> {
            long missing = IntStream.range(0, placed)
                    .filter(order -> !deployment.charges().hasHandled(order))
                    .count();
            assertThat(state.count().lost()).isPositive().isEqualTo(missing);
        });
    }

    @Test
    void anEvictionIsCountedWhileTheCallStillHangsAndNotAgainAtTheSwitch() throws InterruptedException {
        deployment.remove();
        restartAs(Strategy.OBSERVED);
        awaitWork();

        deployment.downstream().hangNextCall(Duration.ofMinutes(2));
        until(state -> {
            assertThat(state.hangs().calls())
                    .singleElement()
                    .matches(call -> call.instance().equals("instance-1"));
            assertThat(state.count().evictions()).isEqualTo(1);
            assertThat(state.partitions()).extracting(Partition::owner).containsOnlyNulls();
            assertThat(state.rebalancing()).isFalse();
        });
        deployment.downstream().endDelays();
        restartAs(Strategy.PROTECTED);
        awaitWork();

        PageState state = live.state();
        assertThat(state.hangs().calls()).isEmpty();
        assertThat(state.count().evictionsUnder()).isEqualTo(Map.of("observed", 1));
        assertThat(state.departures())
                .filteredOn(row -> !row.cause().equals("graceful"))
                .hasSize(1);
    }

    @Test
    void theDeadLettersCountedAreThoseInTheTopicAndNoneIsLost() throws Exception {
        restartAs(Strategy.OBSERVED);
        deployment.downstream().away(true);
        until(state -> assertThat(state.count().givenUpUnder().get("observed")).isGreaterThan(2));

        deployment.downstream().away(false);
        int placed = deployment.topic().placed();
        until(state -> assertThat(IntStream.range(0, placed))
                .allMatch(deployment.topic().group()::hasCommitted));

        TopicPartition topic = new TopicPartition(deployment.topic().deadLetterName(), 0);
        long inTopic = admin.listOffsets(Map.of(topic, OffsetSpec.latest()))
                .partitionResult(topic)
                .get()
                .offset();
        assertThat(live.state().count().givenUpUnder()).isEqualTo(Map.of("observed", (int) inTopic));
        assertThat(lostValues).containsExactly(0L);
    }

    private void restartAs(Strategy strategy) throws InterruptedException {
        deployment.choose(strategy);
        deployment.restartOutdated();
    }

    /** Waits until each instance owns a partition, and more orders have been handled since. */
    private void awaitWork() {
        until(state -> assertThat(deployment.topic().group().partitions())
                .extracting(Partition::owner)
                .containsAll(deployment.instances()));
        int handled = deployment.charges().totals().handled();
        until(state -> assertThat(state.count().handled()).isGreaterThan(handled));
    }

    private void until(Consumer<PageState> assertion) {
        await().atMost(Duration.ofSeconds(60)).untilAsserted(() -> {
            lostValues.add(deployment.audit().lost());
            assertion.accept(live.state());
        });
    }
}
