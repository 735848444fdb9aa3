package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.BatchAcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.adapter.RecordFilterStrategy;
import org.springframework.kafka.support.Acknowledgment;

/** A listener turns slow inside a full poll, which no slice could foresee, and only {@link Budget} can end the call. */
@SideBySide
class SafeBreakTest extends Overload {

    private static final int QUICK = 1500;
    private static final Duration BUDGET = Duration.ofMillis(1600);
    private static final String MAY_COPY = "spring-kafka 3.3 does not show whether an interceptor copies the batch";

    private final AtomicInteger handedBack = new AtomicInteger();

    @ParameterizedTest
    @EnumSource(names = {"BATCH", "MANUAL", "MANUAL_IMMEDIATE"})
    void theRestComesNextAndIsNotCommitted(AckMode mode) {
        assumeFalse(onBoot3() && mode != AckMode.BATCH, MAY_COPY);
        BatchAcknowledgingMessageListener<String, String> listener = (records, ack) -> {
            workWithinBudget(records);
            Optional.ofNullable(ack).ifPresent(Acknowledgment::acknowledge);
        };

        assertBreaksSafely(service()
                .containerProperties(properties -> properties.setAckMode(mode))
                .listener(listener));
    }

    @Test
    void overConsumerRecords() {
        assertBreaksSafely(service().bean(new WholePollListener()));
    }

    @Test
    void behindAFilter() {
        assertBreaksSafely(service().bean(new EveryTenth()).onBatch(this::workWithinBudget));
    }

    @Test
    void underAutoCommit() {
        assertBreaksSafely(service()
                .consumer("enable.auto.commit", true)
                .consumer("auto.commit.interval.ms", 100)
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .onBatch(this::workWithinBudget));
    }

    @Test
    void inATransaction() {
        assumeFalse(onBoot3(), MAY_COPY);

        assertBreaksSafely(service()
                .property("spring.kafka.producer.transaction-id-prefix", topic.name())
                .onBatch(this::workWithinBudget));
    }

    @Test
    void inATransactionWithAnInterceptorThatCopiesTheBatch() {
        topic.send(QUICK + 100);
        service()
                .property("spring.kafka.producer.transaction-id-prefix", topic.name())
                .container(container -> container.setBatchInterceptor((records, consumer) -> copy(records)))
                .onBatch(this::workWithinBudget)
                .start();

        scenario.finish().assertClean();
    }

    @Test
    void withAnInterceptorThatCopiesTheBatch() {
        topic.send(QUICK + 100);
        service()
                .container(container -> container.setBatchInterceptor((records, consumer) -> copy(records)))
                .onBatch(this::workWithinBudget)
                .start();

        scenario.finish().assertClean();
    }

    /** Such a commit could not be told from that of the next batch, which has the same end and may yet fail. */
    @ParameterizedTest
    @EnumSource(names = {"TIME", "COUNT"})
    void nothingIsHandedBackWhereTheCommitOfACopyIsDeferred(AckMode mode) {
        topic.send(QUICK + 100);
        service()
                .containerProperties(properties -> {
                    properties.setAckMode(mode);
                    properties.setAckTime(200);
                    properties.setPollTimeout(200);
                })
                .container(container -> container.setBatchInterceptor((records, consumer) -> copy(records)))
                .onBatch(this::workWithinBudget)
                .start();

        scenario.finish().assertClean();
        assertThat(handedBack).hasValue(0);
    }

    @ParameterizedTest(name = "{0}={1}")
    @CsvSource({"enabled, false", "mode, observe"})
    void nothingIsHandedBackUnlessProtecting(String setting, String value) {
        // The last call outlasts the budget, but not the interval.
        topic.send(QUICK + 100);
        service().watchdog(setting, value).onBatch(this::workWithinBudget).start();

        scenario.finish().assertClean();
        assertThat(handedBack).hasValue(0);
    }

    @ParameterizedTest(name = "watchdog enabled: {0}")
    @ValueSource(booleans = {false, true})
    void aPlainBreakLosesTheRest(boolean enabled) {
        topic.send(QUICK + RECORDS);
        service()
                .watchdog("enabled", enabled)
                .onBatch(records -> {
                    long deadline = System.nanoTime() + BUDGET.toNanos();
                    for (ConsumerRecord<String, String> record : records) {
                        if (System.nanoTime() - deadline > 0) {
                            break;
                        }
                        turnSlow(record);
                    }
                })
                .start();

        assertThat(scenario.finish().lost()).hasSizeGreaterThan(RECORDS / 2);
    }

    private void assertBreaksSafely(ServiceBuilder service) {
        topic.send(QUICK + RECORDS);

        assertProtected(service.start());
        assertThat(handedBack).hasPositiveValue();
    }

    private void workWithinBudget(List<ConsumerRecord<String, String>> records) {
        work(Budget.within(records), records.size());
    }

    private void work(Iterable<ConsumerRecord<String, String>> withinBudget, int given) {
        int before = ledger.handled();
        withinBudget.forEach(this::turnSlow);
        handedBack.addAndGet(given - (ledger.handled() - before));
    }

    private void turnSlow(ConsumerRecord<String, String> record) {
        scenario.handle(record, ledger.handled() < QUICK ? 0 : COST);
    }

    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    private static ConsumerRecords<String, String> copy(ConsumerRecords<String, String> records) {
        return new ConsumerRecords<>(records.partitions().stream()
                .collect(Collectors.toMap(
                        partition -> partition, partition -> List.copyOf(records.records(partition)))));
    }

    class WholePollListener {

        @KafkaListener(topics = "${topic}", batch = "true")
        void receive(ConsumerRecords<String, String> records) {
            work(Budget.within(records), records.count());
        }
    }

    class EveryTenth implements RecordFilterStrategy<Object, Object> {

        @Override
        public boolean filter(ConsumerRecord<Object, Object> record) {
            boolean skip = ledger.handled() >= QUICK && record.offset() % 10 == 0;
            if (skip) {
                excuse(record);
            }
            return skip;
        }
    }
}
