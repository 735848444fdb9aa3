package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Joins, leaves and restarts while one key holds each partition's committed offset back. */
@SideBySide
class GroupChangesTest {

    private static final int RECORDS = 1200;

    @AutoClose
    final KeyedWork work = new KeyedWork();

    final Scenario scenario = work.scenario;
    volatile boolean slow = true;

    /** The first record of each partition fails for as long as the test wants, and its key's others wait behind it. */
    private ServiceBuilder member(Protocol protocol) {
        return work.service(8)
                .protocol(protocol)
                .container(container ->
                        container.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(0, Long.MAX_VALUE))))
                .onRecord(record -> work.attempt(record, attempt -> {
                    if (record.offset() == 0 && slow) {
                        Wait.sleep(300);
                        throw new IllegalStateException("not yet");
                    }
                    scenario.handle(record, 25);
                }));
    }

    private void finishWithNoRepeat() {
        assertThat(scenario.committed().values()).hasSize(3).containsOnly(0L);
        assertThat(work.commitOf(0).metadata()).startsWith("kwd:1:");
        slow = false;
        work.finishCleanly();
    }

    @ParameterizedTest
    @EnumSource
    void aJoinAndALeaveRepeatNothing(Protocol protocol) {
        work.send(RECORDS);
        Service first = member(protocol).start();
        scenario.awaitHandled(100);

        Service second = member(protocol).start();
        long started = System.nanoTime();
        Wait.until("the new member to have work", () -> {
            work.send(30);
            return !second.handlings().isEmpty();
        });
        System.out.printf(
                "A new member had work after %d ms, %s%n",
                (second.handlings().get(0).start() - started) / 1_000_000, protocol);
        work.send(300);
        first.close();
        Wait.until(
                "all partitions",
                () -> second.container().getAssignedPartitions().size() == 3);

        finishWithNoRepeat();
    }

    @ParameterizedTest
    @EnumSource
    void aRestartRepeatsNothing(Protocol protocol) {
        work.send(RECORDS);
        Service first = member(protocol).start();
        scenario.awaitHandled(300);

        first.close();
        int handled = work.handled();
        Service second = member(protocol).start();
        scenario.awaitHandled(handled + 100);
        second.container().stop();
        second.container().start();

        finishWithNoRepeat();
    }

    @Test
    void aConsumerWithoutWorkersRepeatsWhatFinishedAheadAndLosesNothing() {
        work.send(300);
        Service first = member(Protocol.EAGER).start();
        scenario.awaitHandled(250);
        first.close();
        int ahead = work.handled();

        scenario.service()
                .stock()
                .onRecord(record -> scenario.handle(record, 0))
                .start();

        assertThat(work.finishSafely().repeated()).hasSize(ahead);
    }

    @Test
    void anOffsetResetReplaysEvenIfTheToolKeepsTheMetadata() {
        work.send(300);
        Service first = member(Protocol.EAGER).start();
        scenario.awaitHandled(291);
        first.close();
        slow = false;
        Map<TopicPartition, OffsetAndMetadata> moved = new HashMap<>();
        for (int partition = 0; partition < 3; partition++) {
            moved.put(
                    scenario.topic().partition(partition),
                    new OffsetAndMetadata(1, work.commitOf(partition).metadata()));
            scenario.ledger().excuse(work.id(partition, 0));
        }
        Wait.result(scenario.broker()
                .admin()
                .alterConsumerGroupOffsets(scenario.group(), moved)
                .all());

        Service second = member(Protocol.EAGER).start();

        work.finishSafely();
        assertThat(second.handlings()).hasSize(297);
    }

    /** The eager protocol revokes every partition, and here gives each back to the member that is still in the call. */
    @Test
    void aCallThatOutlastsTheWaitIsRepeatedAndStillDoesNotOverlapItsKey() {
        work.send(300);
        CountDownLatch assignments = new CountDownLatch(2);
        Service service = work.service(8)
                .protocol(Protocol.EAGER)
                .containerProperties(
                        properties -> properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                            @Override
                            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                                assignments.countDown();
                            }
                        }))
                .onRecord(record -> work.attempt(record, attempt -> {
                    if (KeyedWork.is(record, 0, 0) && attempt == 1) {
                        Wait.until("the partition to be back", () -> assignments.getCount() == 0);
                        scenario.awaitHandled(327);
                    }
                    scenario.handle(record, 5);
                }))
                .start();
        scenario.awaitHandled(297);

        service.container().enforceRebalance();
        Wait.until("the rebalance", () -> assignments.getCount() == 0);
        work.scenario.topic().sendKeyed(30, number -> "later-" + number);

        Findings findings = work.finishSafely();
        assertThat(findings.repeated()).containsExactly(work.id(0, 0));
        assertThat(findings.evictions()).isEmpty();
        assertThat(Logs.containing(work.id(0, 0) + ". The next owner")).hasSize(1);
    }

    @Test
    void aCallThatOutlastsTheStopIsNeverCommitted() {
        work.send(300);
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        Service first = work.service(8)
                .property("spring.lifecycle.timeout-per-shutdown-phase", "2s")
                .containerProperties(properties -> properties.setShutdownTimeout(1000))
                .onRecord(record -> work.attempt(record, attempt -> {
                    if (KeyedWork.is(record, 0, 0)) {
                        Wait.result(stopped);
                    }
                    scenario.handle(record, 5);
                }))
                .start();
        scenario.awaitHandled(297);

        first.container().stop();
        Wait.until("the stop", () -> !first.events(ConsumerStoppedEvent.class).isEmpty());
        stopped.complete(null);
        Wait.until("the call to end", () -> work.running() == 0);

        assertThat(scenario.members()).isZero();
        assertThat(work.committed(0)).isZero();
        work.service(8).onRecord(record -> work.handle(record, 5)).start();
        assertThat(work.finishSafely().repeated()).containsExactly(work.id(0, 0));
    }

    @Test
    void aRecordThatItsContainerKeepsForARetryIsNotTriedAgainOnceItsPartitionHasGone() {
        DefaultErrorHandler keeping = new DefaultErrorHandler(new FixedBackOff(50, Long.MAX_VALUE));
        keeping.setSeekAfterError(false);
        work.send(300);
        Service first = work.service(8)
                .protocol(Protocol.COOPERATIVE)
                .container(container -> container.setCommonErrorHandler(keeping))
                .onRecord(record -> work.attempt(record, attempt -> {
                    if (record.offset() == 0 && slow) {
                        throw new IllegalStateException("not yet");
                    }
                    scenario.handle(record, 5);
                }))
                .start();
        scenario.awaitHandled(291);

        Service second = work.service(8)
                .protocol(Protocol.COOPERATIVE)
                .onRecord(record -> work.handle(record, 5))
                .start();
        Wait.until("the slow key to move", () -> second.handlings().size() == 3);
        slow = false;

        work.finishCleanly();
        assertThat(first.container().isRunning()).isTrue();
    }

    @Test
    void aRebalanceListenerThatCommitsItsOwnOffsetsCannotPassAnUnfinishedRecord() {
        work.send(300);
        Map<TopicPartition, Long> positions = new ConcurrentHashMap<>();
        Service first = member(Protocol.EAGER)
                .containerProperties(properties ->
                        properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                            @Override
                            public void onPartitionsRevokedBeforeCommit(
                                    Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                                partitions.forEach(partition -> positions.put(partition, consumer.position(partition)));
                                consumer.commitSync(consumer.endOffsets(partitions).entrySet().stream()
                                        .collect(Collectors.toMap(
                                                Map.Entry::getKey, end -> new OffsetAndMetadata(end.getValue()))));
                                consumer.commitSync();
                            }
                        }))
                .start();
        scenario.awaitHandled(291);

        first.close();

        assertThat(positions.values()).containsExactly(0L, 0L, 0L);
        member(Protocol.EAGER).start();
        finishWithNoRepeat();
    }

    @Test
    void aMemberThatIsCutOffStopsWorkingOnItsBufferBeforeOthersTakeOver() {
        work.send(6000);
        Service first = work.service(4)
                .onRecord(record -> work.handle(record, slow ? 50 : 0))
                .start();
        scenario.awaitHandled(50);

        first.network().sever();
        Service second = work.service(4)
                .onRecord(record -> work.handle(record, slow ? 50 : 0))
                .start();
        Wait.until("the other member to take over", () -> second.handlings().size() > 20);

        long takenOverAt = second.handlings().get(0).start();
        assertThat(first.handlings()).allMatch(handling -> handling.end() < takenOverAt);
        slow = false;
        first.network().restore();
        work.finishSafely();
    }

    @Test
    void aBrokerThatTakesLittleMetadataStillGetsEveryCommit() {
        try (Broker strict = Broker.startPrivate(Map.of("offset.metadata.max.bytes", "16"));
                KeyedWork there = new KeyedWork(new Scenario(strict, 1))) {
            there.send(400);
            there.service(8)
                    .onRecord(record -> there.attempt(record, attempt -> {
                        if (record.offset() == 50) {
                            Wait.until("a commit up to this record", () -> there.committed(0) == 50);
                        }
                        there.scenario.handle(record, 0);
                    }))
                    .start();

            there.finishCleanly();
        }
    }
}
