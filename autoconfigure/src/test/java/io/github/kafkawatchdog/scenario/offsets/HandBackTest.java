package io.github.kafkawatchdog.scenario.offsets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.BatchAcknowledgingMessageListener;
import org.springframework.kafka.listener.BatchConsumerAwareMessageListener;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.test.util.ReflectionTestUtils;

/** {@link Budget} meets other things that a listener does with the same batch. The budget is 300 ms. */
@SideBySide
class HandBackTest {

    private static final int WARM_UP = 1500;

    @AutoClose
    final Scenario scenario = new Scenario();

    final Topic topic = scenario.topic();
    final Ledger ledger = scenario.ledger();

    @ParameterizedTest(name = "subscribe: {0}")
    @ValueSource(booleans = {false, true})
    void aLoopTakesOnAnotherPartitionInTheMiddleOfABatch(boolean subscribe) {
        Topic other = scenario.addTopic("-other", 1);
        try (Consumer<String, String> consumer = warmLoop(subscribe)) {
            AtomicInteger seen = new AtomicInteger();
            Wait.until("every record", () -> {
                for (ConsumerRecord<String, String> record : Budget.within(consumer.poll(Loops.POLL))) {
                    if (seen.incrementAndGet() == 5 && subscribe) {
                        consumer.subscribe(List.of(topic.name(), other.name()));
                    } else if (seen.get() == 5) {
                        consumer.assign(List.of(topic.partition(0), topic.partition(1), other.partition(0)));
                    }
                    scenario.handle(record, seen.get() < 30 ? 20 : 0);
                }
                consumer.commitSync();
                return scenario.committed()
                        .entrySet()
                        .containsAll(topic.endOffsets().entrySet());
            });
        }

        scenario.finish().assertClean();
    }

    @ParameterizedTest(name = "nack: {0}")
    @ValueSource(booleans = {false, true})
    void aFailureIsNamedByItsIndexInTheListThatTheListenerWasGiven(boolean nack) {
        AtomicBoolean failed = new AtomicBoolean();
        BatchAcknowledgingMessageListener<String, String> listener = (records, ack) -> {
            List<ConsumerRecord<String, String>> merged = new ArrayList<>(records);
            merged.sort(Comparator.comparingLong(ConsumerRecord::offset));
            int failing = ledger.handled() == WARM_UP && records.size() == 100 && !failed.getAndSet(true) ? 55 : -1;
            for (ConsumerRecord<String, String> record : Budget.within(merged)) {
                if (failing < 0 || records.get(failing) != record) {
                    scenario.handle(record, failing < 0 || ledger.handled() < WARM_UP + 70 ? 0 : 30);
                }
            }
            if (failing >= 0 && nack) {
                ack.nack(failing, Duration.ZERO);
            } else if (failing >= 0) {
                throw new BatchListenerFailedException("Fails once", failing);
            } else if (nack) {
                ack.acknowledge();
            }
        };
        startAndSendOnePoll(service()
                .containerProperties(properties -> properties.setAckMode(nack ? AckMode.MANUAL : AckMode.BATCH))
                .listener(listener));

        Findings findings = scenario.finish();
        assertThat(failed).isTrue();
        assertThat(findings.lost()).isEmpty();
        assertThat(findings.committedAhead()).isEmpty();
    }

    /** As in stock, that commit is ahead of the work until the call ends. */
    @Test
    void aListenerCommitsItsBatchFirstAndIsThenStopped() {
        BatchConsumerAwareMessageListener<String, String> listener = (records, consumer) -> {
            consumer.commitSync();
            Budget.within(records).forEach(this::slowAfterTheWarmUp);
        };
        MessageListenerContainer container = startAndSendOnePoll(service()
                .containerProperties(properties -> properties.setAckMode(AckMode.MANUAL))
                .listener(listener));
        scenario.awaitHandled(WARM_UP + 1);
        container.stop();
        container.start();

        assertThat(scenario.finish().lost()).isEmpty();
    }

    @ParameterizedTest(name = "in its first call: {0}")
    @ValueSource(booleans = {false, true})
    void aListenerSendsTheEndOfItsListToItsOwnTransaction(boolean first) {
        AtomicBoolean ahead = new AtomicBoolean();
        try (Producer<String, String> producer = transactional()) {
            BatchConsumerAwareMessageListener<String, String> listener = (records, consumer) -> {
                producer.beginTransaction();
                int before = ledger.handled();
                Budget.within(records)
                        .forEach(record ->
                                scenario.handle(record, first ? (before == 0 ? 700 : 0) : before < WARM_UP ? 0 : 10));
                producer.sendOffsetsToTransaction(Loops.ends(records), consumer.groupMetadata());
                producer.commitTransaction();
                scenario.committed()
                        .forEach((partition, offset) -> ahead.compareAndSet(false, !wasHandled(partition, offset - 1)));
            };
            startAndSendOnePoll(service()
                    .containerProperties(properties -> properties.setAckMode(AckMode.MANUAL))
                    .listener(listener));

            scenario.finish().assertClean();
            assertThat(ahead).as("a commit ahead of the work").isFalse();
        }
    }

    @Test
    void aLoopReadsTheNextOffsetsBeforeItsWork() {
        assumeTrue(ClientSettings.CLIENT_4);
        try (Consumer<String, String> consumer = warmLoop(false)) {
            ConsumerRecords<String, String> records = Loops.nextBatch(consumer);
            Map<TopicPartition, OffsetAndMetadata> next = ReflectionTestUtils.invokeMethod(records, "nextOffsets");
            List<ConsumerRecord<String, String>> handled = new ArrayList<>();
            for (ConsumerRecord<String, String> record : Budget.within(records)) {
                scenario.handle(record, 10);
                handled.add(record);
            }

            assertThat(Loops.ends(handled)).hasSameSizeAs(next);
            Loops.ends(handled)
                    .forEach((partition, end) ->
                            assertThat(next.get(partition).offset()).isEqualTo(end.offset()));
        }
    }

    private boolean wasHandled(TopicPartition partition, long offset) {
        return ledger.handlings().stream().anyMatch(it -> it.record().equals(new RecordId(partition, offset)));
    }

    private Producer<String, String> transactional() {
        Producer<String, String> producer = new KafkaProducer<>(
                Map.of("bootstrap.servers", scenario.broker().address(), "transactional.id", topic.name()),
                new StringSerializer(),
                new StringSerializer());
        producer.initTransactions();
        return producer;
    }

    private void slowAfterTheWarmUp(ConsumerRecord<String, String> record) {
        scenario.handle(record, ledger.handled() < WARM_UP ? 0 : 10);
    }

    private ServiceBuilder service() {
        return scenario.service().watchdog("budget", "300ms").property("spring.kafka.listener.poll-timeout", "200ms");
    }

    /** Quick calls let slices grow. Then one poll brings 50 records of each partition. */
    private MessageListenerContainer startAndSendOnePoll(ServiceBuilder builder) {
        topic.send(WARM_UP);
        Service service = builder.start();
        scenario.awaitHandled(WARM_UP);
        service.inOneFetch(() -> topic.send(100));
        return service.container();
    }

    private Consumer<String, String> warmLoop(boolean subscribe) {
        topic.send(WARM_UP);
        Consumer<String, String> consumer = Loops.watched(service().start(), Loops.config(scenario, Map.of()));
        if (subscribe) {
            consumer.subscribe(List.of(topic.name()));
        } else {
            consumer.assign(topic.partitions());
        }
        while (ledger.handled() < WARM_UP) {
            scenario.handleAll(Loops.nextBatch(consumer), 0);
        }
        consumer.commitSync();
        topic.send(100);
        return consumer;
    }
}
