package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.BatchAcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.TransactionStatus;
import org.springframework.transaction.support.SimpleTransactionStatus;
import org.springframework.util.backoff.FixedBackOff;

/** Batch listeners, manual acknowledgments and futures run in parallel too. */
@SideBySide
class ListenerKindsTest {

    @AutoClose
    final KeyedWork work = new KeyedWork();

    @AutoClose("shutdownNow")
    final ExecutorService others = Executors.newCachedThreadPool();

    final Scenario scenario = work.scenario;

    @Test
    void aBatchListenerGetsBatchesOnEveryWorker() {
        work.send(3000);
        AtomicInteger calls = new AtomicInteger();

        work.service(16)
                .onBatch(records -> {
                    calls.incrementAndGet();
                    Budget.within(records).forEach(record -> work.handleTogether(record, 16, 5));
                })
                .start();

        work.finishCleanly();
        assertThat(work.peak()).isEqualTo(16);
        assertThat(calls).hasValueLessThan(1000);
    }

    @ParameterizedTest
    @EnumSource(names = {"MANUAL", "MANUAL_IMMEDIATE"})
    void aNackRepeatsOnlyItsRecord(AckMode mode) {
        work.send(600);

        work.service(16)
                .containerProperties(properties -> properties.setAckMode(mode))
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) ->
                        work.attempt(record, attempt -> {
                            if (record.offset() % 50 == 49 && attempt < 3) {
                                ack.nack(Duration.ofMillis(100));
                            } else {
                                scenario.handle(record, 20);
                                ack.acknowledge();
                            }
                        }))
                .start();

        work.finishCleanly();
        assertThat(work.peak()).isGreaterThan(3);
        assertThat(work.attempts(work.id(2, 199))).isEqualTo(3);
    }

    @Test
    void aBatchsNackKeepsWhatCameBeforeIt() {
        work.send(600);
        Set<RecordId> nacked = ConcurrentHashMap.newKeySet();

        work.service(8)
                .containerProperties(properties -> properties.setAckMode(AckMode.MANUAL))
                .listener((BatchAcknowledgingMessageListener<String, String>) (records, ack) -> {
                    for (int i = 0; i < records.size(); i++) {
                        if (records.get(i).offset() % 50 == 49 && nacked.add(RecordId.of(records.get(i)))) {
                            ack.nack(i, Duration.ofMillis(50));
                            return;
                        }
                        work.handle(records.get(i), 5);
                    }
                    ack.acknowledge();
                })
                .start();

        work.finishCleanly();
        assertThat(nacked).hasSize(12);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aRecordIsNotCommittedUntilAnotherThreadAcknowledgesIt(boolean asyncAcks) {
        work.send(600);

        work.service(8)
                .containerProperties(properties -> {
                    properties.setAckMode(AckMode.MANUAL);
                    properties.setAsyncAcks(asyncAcks);
                })
                .listener((AcknowledgingMessageListener<String, String>)
                        new AcknowledgingMessageListener<String, String>() {
                            /** Without asyncAcks, a consumer's records must be acknowledged in the order of their delivery. */
                            private final ThreadLocal<CompletableFuture<Void>> last =
                                    ThreadLocal.withInitial(() -> CompletableFuture.completedFuture(null));

                            @Override
                            public void onMessage(ConsumerRecord<String, String> record, Acknowledgment ack) {
                                Runnable handling =
                                        asyncAcks ? () -> work.handle(record, 10) : () -> scenario.handle(record, 10);
                                last.set(last.get()
                                        .thenRunAsync(handling, others)
                                        .thenRun(ack::acknowledge));
                            }
                        })
                .start();

        work.finishCleanly();
    }

    @Test
    void anotherWorkersAcknowledgmentDoesNotCoverARecord() {
        scenario.topic().sendKeyed(300, number -> "key-" + number);
        CompletableFuture<Runnable> withheld = new CompletableFuture<>();

        work.service(8)
                .containerProperties(properties -> {
                    properties.setAckMode(AckMode.MANUAL);
                    properties.setAsyncAcks(true);
                })
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                    work.handle(record, 5);
                    if (KeyedWork.is(record, 0, 7)) {
                        withheld.complete(ack::acknowledge);
                    } else {
                        ack.acknowledge();
                    }
                })
                .start();

        scenario.awaitHandled(300);
        Wait.until("the other partitions' commits", () -> work.committed(1) == 100 && work.committed(2) == 100);
        assertThat(work.committed(0)).isEqualTo(7);
        Wait.result(withheld).run();
        work.finishCleanly();
    }

    record Futures(Function<ConsumerRecord<String, String>, CompletableFuture<Void>> listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        CompletableFuture<Void> receive(ConsumerRecord<String, String> record) {
            return listener.apply(record);
        }
    }

    @Test
    void aFutureHoldsItsKeyAndItsFailureIsRetried() {
        work.send(600);
        List<RecordId> recovered = new CopyOnWriteArrayList<>();
        DefaultErrorHandler handler = new DefaultErrorHandler(
                (record, failure) -> {
                    assertThat(failure).hasRootCauseMessage("poison");
                    recovered.add(RecordId.of(record));
                    scenario.ledger().excuse(RecordId.of(record));
                },
                new FixedBackOff(10, 2));

        work.service(16)
                .container(container -> container.setCommonErrorHandler(handler))
                .bean(new Futures(record -> CompletableFuture.runAsync(
                        () -> {
                            if (record.offset() % 100 == 99) {
                                work.attempt(record, attempt -> {
                                    throw new IllegalStateException("poison");
                                });
                            }
                            work.handleTogether(record, 16, 20);
                        },
                        others)))
                .start();

        work.finishCleanly();
        assertThat(work.peak()).isEqualTo(16);
        assertThat(recovered)
                .hasSize(6)
                .allSatisfy(id -> assertThat(work.attempts(id)).isEqualTo(3));
    }

    record FilteredFutures(KeyedWork work, ExecutorService others) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}", filter = "odd")
        CompletableFuture<Void> receive(ConsumerRecord<String, String> record) {
            return CompletableFuture.runAsync(() -> work.handle(record, 20), others);
        }
    }

    @Test
    void aFilteredRecordWaitsForNoFuture() {
        work.send(300);
        RecordFilterStrategy<String, String> odd = record -> {
            boolean discard = record.offset() % 2 == 1;
            if (discard) {
                scenario.ledger().excuse(RecordId.of(record));
            }
            return discard;
        };

        work.service(8)
                .context(context -> context.getBeanFactory().registerSingleton("odd", odd))
                .bean(new FilteredFutures(work, others))
                .start();

        work.finishCleanly();
        assertThat(work.handled()).isEqualTo(150);
    }

    record BatchFutures(KeyedWork work, ExecutorService others) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}", batch = "true")
        CompletableFuture<Void> receive(List<ConsumerRecord<String, String>> records) {
            return CompletableFuture.runAsync(
                    () -> records.forEach(record -> work.handleTogether(record, 8, 5)), others);
        }
    }

    @Test
    void aBatchsFutureHoldsItsKeys() {
        work.send(900);

        work.service(8).bean(new BatchFutures(work, others)).start();

        work.finishCleanly();
        assertThat(work.peak()).isEqualTo(8);
    }

    record Replying(KeyedWork work) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        @SendTo("${replies}")
        String receive(ConsumerRecord<String, String> record) {
            work.handle(record, 10);
            return record.value();
        }
    }

    @Test
    void interceptorsRepliesAndTheListenersTimerSeeEveryRecordOnce() {
        work.send(300);
        Topic replies = scenario.broker().newTopic("replies", 1);
        AtomicInteger intercepted = new AtomicInteger();
        RecordInterceptor<String, String> interceptor = (record, consumer) -> {
            intercepted.incrementAndGet();
            return record;
        };

        Service service = work.service(8)
                .property("replies", replies.name())
                .container(container -> container.setRecordInterceptor(interceptor))
                .bean(new Replying(work))
                .start();

        work.finishCleanly();
        Wait.until("the replies", () -> replies.read().size() == 300);
        assertThat(intercepted).hasValue(300);
        assertThat(service.metric("spring_kafka_listener_seconds_count", "name=orders-0"))
                .isEqualTo(300);
    }

    /** A database's transaction commits after the container has acknowledged the record inside it. */
    @Test
    @SuppressWarnings({"deprecation", "removal", "serial"})
    void aRecordWhoseTransactionFailsToCommitComesAgain() {
        work.send(300);
        ThreadLocal<ConsumerRecord<String, String>> written = new ThreadLocal<>();
        PlatformTransactionManager database = new PlatformTransactionManager() {
            @Override
            public TransactionStatus getTransaction(TransactionDefinition definition) {
                return new SimpleTransactionStatus();
            }

            @Override
            public void commit(TransactionStatus status) {
                ConsumerRecord<String, String> record = written.get();
                work.attempt(record, attempt -> {
                    if (record.offset() % 25 == 24 && attempt == 1) {
                        throw new IllegalStateException("deadlock");
                    }
                    scenario.handle(record, 5);
                });
            }

            @Override
            public void rollback(TransactionStatus status) {}
        };

        work.service(8)
                .containerProperties(properties -> properties.setTransactionManager(database))
                .onRecord(written::set)
                .start();

        work.finishCleanly();
        assertThat(work.attempts(work.id(0, 99))).isEqualTo(2);
    }
}
