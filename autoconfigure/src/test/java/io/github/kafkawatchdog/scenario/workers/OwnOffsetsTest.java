package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.NullSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.AbstractConsumerSeekAware;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.util.Assert;

/** Listeners that commit, store or seek offsets themselves, on one partition. */
@SideBySide
class OwnOffsetsTest {

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;
    final TopicPartition partition = scenario.topic().partition(0);

    @ParameterizedTest(name = "order: {0}")
    @NullSource
    @ValueSource(strings = "key")
    void offsetsSentToTheListenersOwnTransactionPassNoUnhandledRecord(String order) {
        scenario.topic().sendKeyed(20, number -> "key-" + number % 7 % 6);
        Map<String, Object> config =
                Map.of("bootstrap.servers", scenario.broker().address(), "transactional.id", scenario.group());
        List<Long> sent = new CopyOnWriteArrayList<>();
        try (Producer<String, String> producer =
                new KafkaProducer<>(config, new StringSerializer(), new StringSerializer())) {
            producer.initTransactions();
            ConsumerAwareMessageListener<String, String> listener = (record, consumer) -> {
                Wait.sleep(record.offset() == 3 ? 700 : 100);
                ConsumerGroupMetadata group = consumer.groupMetadata();
                work.handle(record, 0);
                synchronized (producer) {
                    sent.add(record.offset());
                    producer.beginTransaction();
                    producer.sendOffsetsToTransaction(
                            Map.of(partition, new OffsetAndMetadata(record.offset() + 1)), group);
                    producer.commitTransaction();
                }
            };
            Service service =
                    work.service(8).watchdog("order", order).listener(listener).start();

            work.finishCleanly();
            service.close();
        }
        assertThat(sent).hasSize(20).isSorted();
    }

    enum Seek {
        CALLBACK,
        QUEUED,
        AFTER_THE_BEGINNING,

        REBALANCE_LISTENER
    }

    /** Keeps the highest offset that it has handled, and goes on from there when it is assigned the partition. */
    private ServiceBuilder storing(
            ServiceBuilder service, Seek how, AtomicLong next, MessageListener<String, String> listener) {
        if (how != Seek.REBALANCE_LISTENER) {
            AtomicReference<Seeking> self = new AtomicReference<>();
            self.set(new Seeking(listener, callback -> {
                if (how == Seek.AFTER_THE_BEGINNING) {
                    callback.seekToBeginning(List.of(partition));
                }

                if (next.get() > 0) {
                    (how == Seek.QUEUED ? self.get().of(partition) : callback).seek(partition.topic(), 0, next.get());
                }
            }));
            return service.listener(self.get());
        }
        return service.listener(listener)
                .containerProperties(properties ->
                        properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                            @Override
                            public void onPartitionsAssigned(
                                    Consumer<?, ?> consumer, Collection<TopicPartition> given) {
                                if (next.get() > 0) {
                                    given.forEach(id -> consumer.seek(id, next.get()));
                                }
                            }
                        }));
    }

    static final class Seeking extends AbstractConsumerSeekAware implements MessageListener<String, String> {

        final ThreadLocal<ConsumerSeekCallback> ofThread = new ThreadLocal<>();
        volatile MessageListener<String, String> listener;
        private final java.util.function.Consumer<ConsumerSeekCallback> atAssignment;

        Seeking(
                MessageListener<String, String> listener,
                java.util.function.Consumer<ConsumerSeekCallback> atAssignment) {
            this.listener = listener;
            this.atAssignment = atAssignment;
        }

        @Override
        public void registerSeekCallback(ConsumerSeekCallback callback) {
            super.registerSeekCallback(callback);
            ofThread.set(callback);
        }

        @Override
        public void onPartitionsAssigned(Map<TopicPartition, Long> partitions, ConsumerSeekCallback callback) {
            super.onPartitionsAssigned(partitions, callback);
            if (!partitions.isEmpty()) {
                atAssignment.accept(callback);
            }
        }

        @Override
        public void onMessage(ConsumerRecord<String, String> record) {
            listener.onMessage(record);
        }

        ConsumerSeekCallback of(TopicPartition partition) {
            return getSeekCallbacksFor(partition).get(0);
        }
    }

    @ParameterizedTest(name = "{0}, order: {1}, next owner's workers: {3}")
    @CsvSource({
        "CALLBACK,,3,8",
        "CALLBACK,key,39,8",
        "REBALANCE_LISTENER,,39,8",
        "QUEUED,key,39,8",
        "QUEUED,key,39,1",
        "AFTER_THE_BEGINNING,key,39,8",
        "AFTER_THE_BEGINNING,key,39,1"
    })
    void aSeekToAStoredOffsetPassesNoRecordThatACrashLeftUnfinished(Seek how, String order, int before, int workers) {
        work.send(40);
        AtomicLong next = new AtomicLong();
        CompletableFuture<Void> over = new CompletableFuture<>();
        ServiceBuilder dying = work.service(8).watchdog("order", order).consumer("session.timeout.ms", 3000);
        Service first = storing(dying, how, next, record -> {
                    if (record.offset() == 3) {
                        over.join();
                    }
                    next.accumulateAndGet(record.offset() + 1, Math::max);
                    scenario.handle(record, 0);
                })
                .start();
        try {
            scenario.awaitHandled(before);
            first.kill();

            storing(work.service(workers), how, next, record -> scenario.handle(record, 0))
                    .start();

            work.finishSafely();
        } finally {
            over.complete(null);
        }
    }

    @ParameterizedTest(name = "to a time: {0}")
    @ValueSource(booleans = {true, false})
    void aSeekToTheEndOrToATimeAtAssignmentPassesUnfinishedRecords(boolean toATime) {
        work.send(40);
        Service first = work.service(8)
                .container(container -> container.setCommonErrorHandler(work.recovering(100, Long.MAX_VALUE)))
                .onRecord(record -> {
                    Assert.state(record.offset() != 3, "not yet");
                    scenario.handle(record, 0);
                })
                .start();
        scenario.awaitHandled(39);
        first.close();
        assertThat(work.committed(0)).isEqualTo(3);
        long time = System.currentTimeMillis();
        work.send(1);

        Service second = work.service(8)
                .listener(new Seeking(record -> scenario.handle(record, 0), callback -> {
                    if (toATime) {
                        callback.seekToTimestamp(List.of(partition), time);
                    } else {
                        callback.seekToEnd(List.of(partition));
                    }
                }))
                .start();

        Wait.until("a later record", () -> {
            work.send(1);
            return !second.handlings().isEmpty();
        });
        assertThat(second.handlings().get(0).record().offset())
                .isBetween(toATime ? 40 : 41L, toATime ? 40 : Long.MAX_VALUE);
    }

    @ParameterizedTest(name = "order: {0}")
    @NullSource
    @ValueSource(strings = "key")
    void aCallThatMeasuresItsLagBySeekingSkipsNothing(String order) {
        work.send(1001);
        Map<Long, Long> lags = new ConcurrentHashMap<>();
        ConsumerAwareMessageListener<String, String> listener = (record, consumer) -> {
            if (record.offset() % 10 == 0) {
                long position = consumer.position(partition);
                consumer.seekToEnd(List.of(partition));
                lags.put(record.offset(), consumer.position(partition) - position);
                consumer.seek(partition, position);
            }
            work.handle(record, 0);
        };
        work.service(8).watchdog("order", order).listener(listener).start();

        work.finishCleanly();
        assertThat(lags)
                .hasSize(101)
                .allSatisfy((offset, lag) -> assertThat(lag).isEqualTo(1000 - offset));
    }

    @ParameterizedTest(name = "by its own thread''s callback: {0}, order: {1}")
    @CsvSource({"true,", "true,key", "false,", "false,key"})
    void noRetryByASeekIsLostToAnother(boolean ofThread, String order) {
        work.send(200);
        Seeking seeking = new Seeking(null, callback -> {});
        seeking.listener = record -> work.attempt(record, attempt -> {
            if (record.offset() % 10 == 3 && attempt == 1) {
                (ofThread ? seeking.ofThread.get() : seeking.of(partition)).seek(record.topic(), 0, record.offset());
            } else {
                scenario.handle(record, 2);
            }
        });
        work.service(8)
                .watchdog("order", order)
                .consumer("max.poll.records", 1)
                .consumer("fetch.max.wait.ms", 50)
                .listener(seeking)
                .start();

        work.finishSafely();
    }

    record TakesTheConsumer(KeyedWork work) {

        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record, Consumer<?, ?> consumer) {
            work.handle(record, 5);
        }
    }

    record SeekAware(KeyedWork work) implements ConsumerSeekAware {

        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            work.handle(record, 5);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"takes the Consumer", "is ConsumerSeekAware", "has manual acks, and a rebalance listener"})
    void aListenerThatCanMoveOffsetsRunsAPartitionAtATimeAndStartUpSaysWhy(String why) {
        work.send(60);
        work.judgeBy(record -> "any");
        ServiceBuilder service = work.service(8);
        switch (why) {
            case "takes the Consumer" -> service.bean(new TakesTheConsumer(work));
            case "is ConsumerSeekAware" -> service.bean(new SeekAware(work));
            default ->
                service.property("spring.kafka.listener.ack-mode", "manual")
                        .containerProperties(
                                it -> it.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {}))
                        .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                            work.handle(record, 5);
                            ack.acknowledge();
                        });
        }
        service.start();

        work.finishCleanly();
        assertThat(work.warnings())
                .filteredOn(line -> line.contains("a partition at a time"))
                .singleElement()
                .asString()
                .contains("the listener " + why, "order: key");
    }

    @Test
    void aRebalanceListenerThatSeeksTurnsWorkersToAPartitionAtATime() {
        work.send(60);
        work.judgeBy(record -> "any");
        scenario.ledger().excuse(work.id(0, 0));
        storing(work.service(8), Seek.REBALANCE_LISTENER, new AtomicLong(1), record -> work.handle(record, 5))
                .start();

        work.finishCleanly();
        assertThat(work.handled()).isEqualTo(59);
    }
}
