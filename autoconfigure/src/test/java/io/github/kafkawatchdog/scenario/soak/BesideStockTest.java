package io.github.kafkawatchdog.scenario.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.RecordInterceptor;

/** Rare sequences of the soak, staged step by step with and without the watchdog. A join moves partition 1. */
@SideBySide
class BesideStockTest {

    @AutoClose
    private final Scenario scenario = new Scenario();

    private final TopicPartition moving = scenario.topic().partition(1);
    private final CompletableFuture<Void> reached = new CompletableFuture<>();

    @ParameterizedTest(name = "stock: {0}")
    @ValueSource(booleans = {false, true})
    void aMemberThatClosesUnawareOfItsEvictionCommitsToTheEmptyGroup(boolean stock) {
        CompletableFuture<Void> hang = new CompletableFuture<>();
        scenario.topic().sendTo(1, 1);
        Service first = member(stock, Protocol.CONSUMER)
                .onRecord(record -> {
                    reached.complete(null);
                    Wait.result(hang);
                    scenario.handle(record, 0);
                })
                .start();
        Wait.result(reached);
        Wait.until("the eviction", () -> scenario.members() == 0);
        scenario.topic().sendTo(1, 2);
        try (Service second = member(stock, Protocol.CONSUMER)
                .onRecord(record -> scenario.handle(record, 0))
                .start()) {
            scenario.finish();
            assertThat(second.handlings()).hasSize(3);
        }
        Wait.until("an empty group", () -> scenario.members() == 0);

        CompletableFuture<Void> stopped = new CompletableFuture<>();
        first.container().stop(() -> stopped.complete(null));
        hang.complete(null);
        Wait.result(stopped);

        assertThat(scenario.committed()).containsEntry(moving, 1L);
        assertThat(scenario.ledger().findings().repeated()).containsExactly(new RecordId(moving, 0));
        assertThat(scenario.ledger().evictions()).as("that the member heard of").isZero();
    }

    @ParameterizedTest(name = "stock: {0}")
    @ValueSource(booleans = {false, true})
    void aJoinWaitsForACallThatEndsInTimeHoweverLongTheCallsBeforeItTook(boolean stock) {
        Service second = standBy(member(stock, Protocol.CONSUMER));
        scenario.topic().sendTo(1, 3);
        oneRecordACall(stock, 12_000, 2, record -> record.offset() < 2 ? 2000 : 8500)
                .start();

        Wait.result(reached);
        second.container().start();
        Wait.until("the join", () -> !second.container().getAssignedPartitions().isEmpty());

        scenario.finish().assertClean();
    }

    /** Keep-alive begins late, so a revocation that is older than the call must not be left to it. */
    @Test
    void aRevocationIsAnsweredBeforeTheNextCallBegins() {
        Service second = standBy(member(false, Protocol.CONSUMER));
        scenario.topic().sendTo(0, 2);
        oneRecordACall(false, 6000, 0, record -> record.offset() == 0 ? 4000 : 8000)
                .start();

        Wait.result(reached);
        second.container().start();
        Wait.until("the join", () -> !second.container().getAssignedPartitions().isEmpty());

        assertThat(scenario.ledger().handled()).isOne();
        scenario.finish().assertClean();
    }

    /** The commit is refused as after a broker's restart, and the container is held up until keep-alive has begun. */
    @ParameterizedTest(name = "stock: {0}")
    @ValueSource(booleans = {false, true})
    void aRefusedCommitIsMadeBeforeKeepAliveGivesUpItsPartition(boolean stock) {
        Service second = standBy(member(stock, Protocol.COOPERATIVE));
        AtomicBoolean refusing = new AtomicBoolean(true);
        scenario.topic().sendTo(1, 1);
        member(stock, Protocol.COOPERATIVE)
                .watchdog("keep-alive", "40s")
                .consumer("max.poll.interval.ms", 10_000)
                .consumer("session.timeout.ms", 10_000)
                .property("spring.kafka.listener.ack-mode", "record")
                .decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
                    if (method.getName().equals("commitSync") && refusing.getAndSet(false)) {
                        throw new RebalanceInProgressException();
                    }
                    return Calls.forward(client, method, args);
                }))
                .container(container -> container.setRecordInterceptor(afterEachRecord(() -> work(9000))))
                .onRecord(record -> {
                    scenario.handle(record, 0);
                    reached.complete(null);
                })
                .start();

        Wait.result(reached);
        second.container().start();
        Wait.until("the join", () -> !second.container().getAssignedPartitions().isEmpty());
        Findings findings = scenario.finish();

        findings.assertSafe();
        // Stock commits again after its next poll, which is too late if that poll sees the rebalance through.
        assertThat(findings.repeated()).hasSizeLessThanOrEqualTo(stock ? 1 : 0);
    }

    private ServiceBuilder member(boolean stock, Protocol protocol) {
        return scenario.service().protocol(protocol).watchdog("enabled", !stock);
    }

    private Service standBy(ServiceBuilder member) {
        return member.property("spring.kafka.listener.auto-startup", false)
                .onRecord(record -> scenario.handle(record, 0))
                .start();
    }

    private ServiceBuilder oneRecordACall(
            boolean stock, int interval, long signalAt, ToLongFunction<ConsumerRecord<String, String>> millis) {
        return member(stock, Protocol.CONSUMER)
                .consumer("max.poll.interval.ms", interval)
                .consumer("max.poll.records", 1)
                .onBatch(records -> {
                    if (records.get(0).offset() == signalAt) {
                        reached.complete(null);
                    }
                    work(millis.applyAsLong(records.get(0)));
                    scenario.handleAll(records, 0);
                });
    }

    /** In short sleeps, which is what automatic keep-alive takes for work. */
    private static void work(long millis) {
        long until = System.nanoTime() + Duration.ofMillis(millis).toNanos();
        while (System.nanoTime() - until < 0) {
            Wait.sleep(20);
        }
    }

    private static RecordInterceptor<String, String> afterEachRecord(Runnable action) {
        return new RecordInterceptor<>() {
            @Override
            public ConsumerRecord<String, String> intercept(
                    ConsumerRecord<String, String> record, Consumer<String, String> consumer) {
                return record;
            }

            @Override
            public void afterRecord(ConsumerRecord<String, String> record, Consumer<String, String> consumer) {
                action.run();
            }
        };
    }
}
