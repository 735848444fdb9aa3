package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.TimeoutException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;

/** Records that a rebalance leaves between the client and the listener are neither skipped nor committed. */
@SideBySide
class AbandonedRecordsTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    final Work work = new Work(scenario, 20);

    /** The container retries a refused commit right after its next poll, and discards that poll if the retry throws. */
    @ParameterizedTest
    @EnumSource
    void aPollThatTheContainerDiscardsIsHandedOutAgain(Listener listener) {
        scenario.topic().send(400);
        Queue<RuntimeException> failures = new ConcurrentLinkedQueue<>(
                List.of(new RebalanceInProgressException(), new TimeoutException("The coordinator is away")));
        listener.of(scenario.service().protocol(Protocol.COOPERATIVE), work)
                .decorateClient(SyncCommits.through(commit -> {
                    if (scenario.ledger().handled() > 0 && !failures.isEmpty()) {
                        throw failures.remove();
                    }
                    return commit.proceed();
                }))
                .start();
        Wait.until("both commits to fail", failures::isEmpty);

        work.finish().assertClean();
    }

    /** Under {@code group.protocol=consumer} the partition stays assigned until its callback succeeds. */
    @ParameterizedTest
    @EnumSource
    void aRevocationThatFailsLeavesThePositionAtTheWork(Protocol protocol) {
        scenario.topic().send(480);
        AtomicBoolean failed = new AtomicBoolean();
        Service first = scenario.service()
                .protocol(protocol)
                .onRecord(new Work(scenario, 50))
                .bean(new ConsumerAwareRebalanceListener() {
                    @Override
                    public void onPartitionsRevokedAfterCommit(
                            Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                        consumer.commitSync();
                        if (failed.compareAndSet(false, true)) {
                            throw new IllegalStateException("The state store is away");
                        }
                    }
                })
                .start();
        scenario.awaitHandled(10);
        Service second = scenario.service().protocol(protocol).onRecord(work).start();
        Wait.until(
                "the partition to move",
                () -> second.events(Rebalance.class).stream()
                        .anyMatch(rebalance -> !rebalance.assignment().isEmpty()));
        first.close();
        // Client 3.9 drops a commit that meets a new member epoch, so each partition's last one must come after that.
        Wait.until(
                "both partitions",
                () -> second.events(Rebalance.class).stream()
                        .anyMatch(rebalance -> rebalance.assignment().size() == 2));
        scenario.topic().send(2);

        work.finish().assertSafe();
        assertThat(failed).isTrue();
    }
}
