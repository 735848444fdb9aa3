package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** A member that may have lost its partitions hands out no more of what it holds. */
@SideBySide
class StaleWorkTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    final List<List<RecordId>> calls = new CopyOnWriteArrayList<>();

    @EachProtocolAndListener
    void afterAPollTimeoutOnlyTheRunningCallFinishes(Protocol protocol, Listener listener) {
        scenario.topic().send(800);
        try (Hang hang = new Hang()) {
            Service hung = member(protocol, listener, hang::point).start();
            scenario.awaitHandled(30);
            hang.begin();
            int running = calls.size() - 1;
            takeOver(protocol);

            hang.end();
            awaitReturnOf(hung);

            assertNothingAfter(running);
            scenario.finish().assertSafe();
        }
    }

    @EachProtocolAndListener
    void afterASessionTimeoutWorkEndsWhenTheClientLearnsOfIt(Protocol protocol, Listener listener) {
        scenario.topic().send(800);
        CompletableFuture<Integer> lastBeforeLoss = new CompletableFuture<>();
        Service cutOff = member(protocol, listener, () -> {})
                .consumer("max.poll.interval.ms", 60_000)
                .watchdog("budget", "1600ms")
                .bean(new ConsumerAwareRebalanceListener() {
                    @Override
                    public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                        lastBeforeLoss.complete(calls.size() - 1);
                    }
                })
                .start();
        scenario.awaitHandled(30);
        cutOff.network().freeze();
        takeOver(protocol);

        cutOff.network().restore();
        awaitReturnOf(cutOff);

        assertNothingAfter(Wait.result(lastBeforeLoss));
        scenario.finish().assertSafe();
    }

    /** The back-off lets the member return to the group before a retry commits. */
    @ParameterizedTest
    @EnumSource
    void aBatchRetriedAcrossAnEvictionDoesNotMoveTheNewOwnersOffsetsBack(Protocol protocol) {
        scenario.topic().send(800);
        try (Hang hang = new Hang()) {
            AtomicBoolean mustFail = new AtomicBoolean();
            Service hung = member(protocol, Listener.BATCH, () -> {
                        hang.point();
                        if (mustFail.getAndSet(false)) {
                            throw new IllegalStateException("Fails once");
                        }
                    })
                    .bean(new DefaultErrorHandler(new FixedBackOff(1000, FixedBackOff.UNLIMITED_ATTEMPTS)))
                    .start();
            scenario.awaitHandled(30);
            hang.begin();
            takeOver(protocol);
            double commits = hung.metric("kafka_watchdog_commit_duration_seconds_count");
            mustFail.set(true);
            hang.end();
            Wait.until(
                    "the retry's commit", () -> hung.metric("kafka_watchdog_commit_duration_seconds_count") > commits);

            assertThat(scenario.committed()).isEqualTo(scenario.topic().endOffsets());
        }
    }

    /** Nobody else takes the partitions, so records that were dropped on suspicion would be missed. */
    @ParameterizedTest
    @EnumSource
    void whatWasHeldComesBackToAStaticMemberThatOverran(Protocol protocol) {
        scenario.topic().send(400);
        scenario.service()
                .protocol(protocol)
                .consumer("group.instance.id", "only")
                .onRecord(record -> scenario.handle(record, scenario.ledger().handled() == 30 ? 4100 : 2))
                .start();

        scenario.finish().assertSafe();
    }

    /** Not even that call again, though a container takes a batch's failed commit for a failure of the batch. */
    private void assertNothingAfter(int call) {
        assertThat(calls).hasSize(call + 1);
    }

    private ServiceBuilder member(Protocol protocol, Listener listener, Runnable beforeWork) {
        java.util.function.Consumer<List<ConsumerRecord<String, String>>> call = records -> {
            calls.add(records.stream().map(RecordId::of).toList());
            beforeWork.run();
            scenario.handleAll(records, 20);
        };
        ServiceBuilder service = scenario.service().protocol(protocol);
        return listener == Listener.BATCH
                ? service.onBatch(call)
                : service.onRecord(record -> call.accept(List.of(record)));
    }

    /** Returns once another member has handled and committed everything. */
    private void takeOver(Protocol protocol) {
        scenario.service()
                .protocol(protocol)
                .onRecord(record -> scenario.handle(record, 0))
                .start();
        scenario.finish();
    }

    private static void awaitReturnOf(Service service) {
        Wait.until(
                "the return of " + service.name(),
                () -> service.events(Rebalance.class).stream()
                        .dropWhile(rebalance -> rebalance.timeOutOfGroup() == null)
                        .anyMatch(rebalance -> !rebalance.assignment().isEmpty()));
    }
}
