package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.io.IOException;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.AcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.Assert;

/** What finishes a record on workers: an acknowledgment, a commit, a filter or a future. */
@SideBySide
class AcknowledgmentsTest {

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    @AutoClose("shutdownNow")
    final ExecutorService others = Executors.newCachedThreadPool();

    final Scenario scenario = work.scenario;

    @ParameterizedTest(name = "commitSync(): {0}")
    @ValueSource(booleans = {false, true})
    void anImmediateAcknowledgmentReturnsOnceTheGroupHasItAndThoseThatWaitShareARequest(boolean commitSync) {
        try (KeyedWork wide = new KeyedWork(new Scenario(8))) {
            wide.send(32);
            wide.scenario.topic().sent().forEach(wide.scenario.ledger()::excuse);
            Queue<RecordId> early = new ConcurrentLinkedQueue<>();
            AtomicInteger requests = new AtomicInteger();
            AcknowledgingConsumerAwareMessageListener<String, String> listener = (record, ack, consumer) -> {
                wide.handleTogether(record, 8, 0);
                if (commitSync) {
                    consumer.commitSync();
                } else {
                    ack.acknowledge();
                }
                if (wide.committed(record.partition()) <= record.offset()) {
                    early.add(RecordId.of(record));
                }
            };
            Service service = wide.service(8)
                    .property("spring.kafka.listener.ack-mode", "manual_immediate")
                    .decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
                        if (method.getName().startsWith("commit")
                                && args[0] instanceof Map<?, ?> map
                                && !map.isEmpty()) {
                            requests.incrementAndGet();
                            Wait.sleep(100);
                        }
                        return Calls.forward(client, method, args);
                    }))
                    .listener(listener)
                    .start();

            wide.finishCleanly();
            service.close();
            assertThat(early).isEmpty();
            assertThat(requests).hasValueBetween(4, 24);
        }
    }

    @Test
    void anImmediateAcknowledgmentBeyondAnUnfinishedRecordSurvivesACrash() {
        work.send(31);
        CompletableFuture<Void> over = new CompletableFuture<>();
        AtomicInteger acknowledged = new AtomicInteger();
        Service first = work.service(32)
                .consumer("session.timeout.ms", 3000)
                .property("spring.kafka.listener.ack-mode", "manual_immediate")
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                    if (record.offset() > 0) {
                        scenario.handle(record, 0);
                        ack.acknowledge();
                        acknowledged.incrementAndGet();
                    }
                    over.join();
                })
                .start();
        try {
            Wait.until("the acknowledgments", () -> acknowledged.get() == 30);
            first.kill();

            work.service(8).onRecord(record -> work.handle(record, 0)).start();

            work.finishCleanly();
        } finally {
            over.complete(null);
        }
    }

    record Filtered(KeyedWork work) {

        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}", filter = "few")
        void receive(ConsumerRecord<String, String> record, Acknowledgment ack) {
            work.handle(record, 5);
            ack.acknowledge();
        }
    }

    @Test
    void aFilteredRecordIsFinishedWithoutAnAcknowledgment() {
        work.send(100);
        Set<Long> passing = Set.of(1L, 99L);
        scenario.topic().sent().stream()
                .filter(id -> !passing.contains(id.offset()))
                .forEach(scenario.ledger()::excuse);
        RecordFilterStrategy<String, String> few = record -> !passing.contains(record.offset());
        work.service(8)
                .property("spring.kafka.listener.ack-mode", "manual")
                .context(context -> context.getBeanFactory().registerSingleton("few", few))
                .bean(new Filtered(work))
                .start();

        work.finishCleanly();
        assertThat(work.handled()).isEqualTo(2);
    }

    @ParameterizedTest(name = "watchdog enabled: {0}")
    @ValueSource(booleans = {false, true})
    void aListenerThatNeverAcknowledgesCommitsNothingAndReadsAllAgainAtEachStart(boolean enabled) {
        work.send(300);
        Service service = work.service(8)
                .watchdog("enabled", enabled)
                .property("spring.kafka.listener.ack-mode", "manual")
                .onRecord(record -> work.handle(record, 0))
                .start();
        scenario.awaitHandled(300);

        service.container().stop();
        service.container().start();

        scenario.awaitHandled(600);
        service.close();
        assertThat(scenario.committed()).isEmpty();
        assertThat(scenario.ledger().findings().repeated()).hasSize(300).doesNotHaveDuplicates();
    }

    record AcknowledgingFutures(KeyedWork work, ExecutorService others) {

        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        CompletableFuture<Void> receive(ConsumerRecord<String, String> record, Acknowledgment ack) {
            return CompletableFuture.runAsync(
                            () -> work.attempt(record, attempt -> {
                                Assert.state(record.offset() % 10 != 9, "poison");
                                work.scenario.handle(record, 5);
                            }),
                            others)
                    .whenComplete((result, failure) -> ack.acknowledge());
        }
    }

    @Test
    void aFutureThatAcknowledgesAndFailsReachesTheErrorHandler() {
        work.send(100);
        work.service(8)
                .property("spring.kafka.listener.ack-mode", "manual")
                .container(container -> container.setCommonErrorHandler(work.recovering(0, 1)))
                .bean(new AcknowledgingFutures(work, others))
                .start();

        work.finishCleanly();
        assertThat(work.recoveredOffsets()).containsExactly(9L, 19L, 29L, 39L, 49L, 59L, 69L, 79L, 89L, 99L);
    }

    @Test
    void aFutureThatEndsInAnyWayButSuccessReachesTheErrorHandler() {
        work.send(100);
        work.service(8)
                .container(container -> container.setCommonErrorHandler(work.recovering(0, 1)))
                .bean(new ListenerKindsTest.Futures(record -> {
                    CompletableFuture<Void> future = new CompletableFuture<>();
                    switch (Topic.number(record)) {
                        case 10 -> future.completeExceptionally(new IllegalStateException("before it is returned"));
                        case 20 -> future.cancel(false);
                        case 30 -> future = future.orTimeout(50, TimeUnit.MILLISECONDS);
                        case 40 -> future.completeExceptionally(new IOException("checked"));
                        case 50 -> future.completeExceptionally(new LinkageError("an error"));
                        default -> future = CompletableFuture.runAsync(() -> work.handle(record, 5), others);
                    }
                    return future;
                }))
                .start();

        work.finishCleanly();
        assertThat(work.recoveredOffsets()).containsExactly(10L, 20L, 30L, 40L, 50L);
    }

    @Test
    void quickFuturesBehindAnAdviceChainAreAllHandled() {
        work.send(5000);
        AtomicInteger advised = new AtomicInteger();
        MethodInterceptor advice = call -> {
            advised.addAndGet(call.getMethod().getName().equals("onMessage") ? 1 : 0);
            return call.proceed();
        };
        work.service(8)
                .containerProperties(properties -> properties.setAdviceChain(advice))
                .bean(new ListenerKindsTest.Futures(
                        record -> CompletableFuture.runAsync(() -> work.handle(record, 0), others)))
                .start();

        work.finishCleanly();
        assertThat(advised).hasValueGreaterThanOrEqualTo(5000);
    }
}
