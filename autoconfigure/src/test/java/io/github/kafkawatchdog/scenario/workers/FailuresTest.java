package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/** Spring's error handling, on workers. */
@SideBySide
class FailuresTest {

    @AutoClose
    final KeyedWork work = new KeyedWork();

    final Scenario scenario = work.scenario;
    final List<RecordId> recovered = new CopyOnWriteArrayList<>();

    private DefaultErrorHandler handler(long backOff, long retries) {
        return new DefaultErrorHandler(
                (record, failure) -> {
                    recovered.add(RecordId.of(record));
                    scenario.ledger().excuse(RecordId.of(record));
                },
                new FixedBackOff(backOff, retries));
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void onlyTheFailingKeyWaitsForItsRetries(boolean seeks) {
        work.send(600);
        int ofItsKey = 5;
        DefaultErrorHandler handler = handler(100, Long.MAX_VALUE);
        handler.setSeekAfterError(seeks);
        Set<Thread> threads = ConcurrentHashMap.newKeySet();

        work.service(16)
                .container(container -> container.setCommonErrorHandler(handler))
                .onRecord(record -> work.attempt(record, attempt -> {
                    if (KeyedWork.is(record, 0, 3)) {
                        threads.add(Thread.currentThread());
                        if (work.handled() < 600 - ofItsKey || attempt < 3) {
                            throw new IllegalStateException("not yet");
                        }
                    }
                    scenario.handle(record, 20);
                }))
                .start();

        work.finishCleanly();
        assertThat(threads).hasSize(1);
        assertThat(work.attempts(work.id(0, 43))).isOne();
    }

    @ParameterizedTest
    @CsvSource({"BATCH,20", "RECORD,20", "TIME,20", "COUNT,0"})
    void aPoisonRecordGetsAsManyAttemptsAsWithoutWorkers(AckMode mode, long millis) {
        work.send(600);
        List<Integer> headers = new CopyOnWriteArrayList<>();

        work.service(16)
                .container(container -> container.setCommonErrorHandler(handler(10, 2)))
                .containerProperties(properties -> {
                    properties.setAckMode(mode);
                    properties.setAckCount(1000);
                    properties.setAckTime(600_000);
                    properties.setDeliveryAttemptHeader(true);
                })
                .onRecord(record -> work.attempt(record, attempt -> {
                    if (KeyedWork.is(record, 0, 199)) {
                        record.headers()
                                .headers(KafkaHeaders.DELIVERY_ATTEMPT)
                                .forEach(header -> headers.add(
                                        ByteBuffer.wrap(header.value()).getInt()));
                    }
                    if (record.offset() % 50 == 49) {
                        throw new IllegalStateException("poison");
                    }
                    scenario.handle(record, millis);
                }))
                .start();

        work.finishCleanly();
        assertThat(recovered)
                .hasSize(12)
                .allSatisfy(id -> assertThat(work.attempts(id)).isEqualTo(3));
        assertThat(headers).containsExactly(1, 2, 3);
    }

    @Test
    void aListenerThatCommitsAndThenFailsIsRetriedAlone() {
        work.send(3000);

        work.service(4)
                .container(container -> container.setCommonErrorHandler(handler(30, 2)))
                .listener((ConsumerAwareMessageListener<String, String>) (record, consumer) ->
                        work.attempt(record, attempt -> {
                            if (record.offset() % 250 == 249) {
                                consumer.commitSync();
                                throw new IllegalStateException("poison");
                            }
                            scenario.handle(record, 0);
                        }))
                .start();

        // As in stock, the group has each of these before its error handler has seen it.
        Wait.until("every outcome", () -> recovered.size() + work.handled() == 3000);
        assertThat(scenario.finish().repeated()).isEmpty();
        assertThat(recovered)
                .hasSize(12)
                .allSatisfy(id -> assertThat(work.attempts(id)).isEqualTo(3));
    }

    @Test
    void aBatchIsRetriedFromTheRecordThatItNames() {
        work.send(600);

        work.service(8)
                .container(container -> container.setCommonErrorHandler(handler(10, 2)))
                .onBatch(records -> records.forEach(record -> work.attempt(record, attempt -> {
                    if (record.offset() % 50 == 49) {
                        throw new BatchListenerFailedException("poison", record);
                    }
                    scenario.handle(record, 5);
                })))
                .start();

        work.finishCleanly();
        assertThat(recovered)
                .hasSize(12)
                .allSatisfy(id -> assertThat(work.attempts(id)).isEqualTo(3));
    }

    /** Spring polls between such retries, and throws away what it gets. */
    @Test
    void aBatchThatNamesNoRecordIsRetriedWhole() {
        work.send(600);
        AtomicInteger failures = new AtomicInteger();

        work.service(8)
                .container(container -> container.setCommonErrorHandler(handler(200, 5)))
                .onBatch(records -> {
                    if (records.stream().anyMatch(record -> KeyedWork.is(record, 1, 20))
                            && failures.incrementAndGet() < 4) {
                        throw new IllegalStateException("not yet");
                    }
                    records.forEach(record -> work.handle(record, 5));
                })
                .start();

        work.finishCleanly();
        assertThat(failures).hasValue(4);
    }

    static class WithRetryTopics {

        private final KeyedWork work;
        final List<String> dead = new CopyOnWriteArrayList<>();
        final List<String> retried = new CopyOnWriteArrayList<>();

        WithRetryTopics(KeyedWork work) {
            this.work = work;
        }

        @RetryableTopic(attempts = "2", numPartitions = "2", replicationFactor = "1")
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            boolean first = record.topic().equals(work.scenario.topic().name());
            if (Topic.number(record) % 30 != 0) {
                work.handle(record, 20);
                return;
            }
            if (first) {
                work.scenario.ledger().excuse(RecordId.of(record));
            } else {
                retried.add(record.value());
            }
            throw new IllegalStateException("poison");
        }

        @DltHandler
        void dead(ConsumerRecord<String, String> record) {
            dead.add(record.value());
        }
    }

    @Test
    void retryTopicsAndDeadLettersTakeEachFailureOnce() {
        work.send(300);
        WithRetryTopics listener = new WithRetryTopics(work);

        work.service(8).bean(new ThreadPoolTaskScheduler()).bean(listener).start();

        work.finishCleanly();
        Wait.until("the dead letters", () -> listener.dead.size() >= 10);
        assertThat(listener.retried).hasSize(10).doesNotHaveDuplicates();
        assertThat(listener.dead).containsExactlyInAnyOrderElementsOf(listener.retried);
    }

    public static class Fussy extends StringDeserializer {
        @Override
        public String deserialize(String topic, Headers headers, ByteBuffer data) {
            return refuse(super.deserialize(topic, headers, data));
        }

        @Override
        public String deserialize(String topic, byte[] data) {
            return refuse(super.deserialize(topic, data));
        }

        private static String refuse(String value) {
            if (value.equals("300")) {
                throw new SerializationException("unreadable");
            }
            return value;
        }
    }

    @Test
    void aRecordThatCannotBeDeserializedGoesToTheErrorHandler() {
        work.send(600);

        work.service(8)
                .property("spring.kafka.consumer.value-deserializer", ErrorHandlingDeserializer.class.getName())
                .consumer("spring.deserializer.value.delegate.class", Fussy.class.getName())
                .container(container -> container.setCommonErrorHandler(handler(0, 0)))
                .onRecord(record -> work.handle(record, 5))
                .start();

        work.finishCleanly();
        assertThat(recovered).containsExactly(work.id(0, 100));
    }

    @Test
    void aSeekPastAnUnreadableRecordKeepsThoseFetchedBeforeIt() {
        work.send(600);
        scenario.ledger().excuse(work.id(0, 100));
        DefaultErrorHandler skipping = new DefaultErrorHandler() {
            @Override
            public void handleOtherException(
                    Exception failure, Consumer<?, ?> consumer, MessageListenerContainer container, boolean batch) {
                RecordDeserializationException unreadable = (RecordDeserializationException) failure;
                consumer.seek(unreadable.topicPartition(), unreadable.offset() + 1);
                consumer.commitSync();
            }
        };

        work.service(8)
                .property("spring.kafka.consumer.value-deserializer", Fussy.class.getName())
                .container(container -> container.setCommonErrorHandler(skipping))
                .onRecord(record -> work.handle(record, 20))
                .start();

        work.finishCleanly();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void aFailureThatStopsTheContainerStopsEveryWorkerAndIsNotCommitted(boolean error) {
        work.send(600);

        Set<Thread> threads = ConcurrentHashMap.newKeySet();
        Service service = work.service(8)
                .container(container -> container.setCommonErrorHandler(new CommonContainerStoppingErrorHandler()))
                .onRecord(record -> work.attempt(record, attempt -> {
                    threads.add(Thread.currentThread());
                    if (KeyedWork.is(record, 0, 10) && attempt == 1) {
                        if (error) {
                            throw new LinkageError("fatal");
                        }
                        throw new IllegalStateException("fatal");
                    }
                    scenario.handle(record, 20);
                }))
                .start();

        Wait.until("the stop", () -> !service.events(ConsumerStoppedEvent.class).isEmpty());
        Wait.until("health to show it", () -> service.health().equals("DOWN"));
        Wait.until(
                "the consumer's own event",
                () -> service.events(ConsumerStoppedEvent.class).size() == threads.size() + 1);
        assertThat(service.events(ConsumerStoppedEvent.class))
                .filteredOn(event -> event.getReason() == ConsumerStoppedEvent.Reason.ERROR)
                .hasSize(error ? 1 : 0);
        assertThat(work.committed(0)).isEqualTo(10);
        assertThat(work.attempts(work.id(0, 50))).isZero();

        service.container().start();
        work.finishCleanly();
    }
}
