package io.github.kafkawatchdog.scenario.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.report.ConsumerReport.Outcomes;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.util.backoff.FixedBackOff;

/** Records 9, 19 and 29, the last, are poison. In a record listener, record 4 fails once. */
@SideBySide
class OutcomesTest {

    private static final int RECORDS = 30;

    @AutoClose
    final Scenario scenario = new Scenario(1);

    private final Set<Integer> called = ConcurrentHashMap.newKeySet();
    private final AtomicInteger calledAgain = new AtomicInteger();
    private final AtomicInteger recovered = new AtomicInteger();

    @Test
    void withNoSettingAndNoErrorHandler() {
        scenario.topic().send(RECORDS);

        awaitCounts(scenario.service().onRecord(this::call).start(), new Outcomes(RECORDS, 3 * 9 + 1, 3));
    }

    @ParameterizedTest
    @CsvSource({"protect, 1, true", "protect, 1, false", "observe, 1, true", "observe, 1, false", "protect, 4, true"})
    void aRecordListener(String mode, int workers, boolean seeks) {
        Service service = service(mode, seeks)
                .watchdog("workers", workers)
                .onRecord(this::call)
                .start();

        awaitCounts(service, new Outcomes(RECORDS, 3 * 2 + 1, 3));
    }

    @ParameterizedTest
    @CsvSource({"protect, true", "protect, false", "observe, true", "observe, false"})
    void aBatchListenerThatNamesItsFailure(String mode, boolean seeks) {
        Service service = service(mode, seeks)
                .onBatch(records -> {
                    records.forEach(record -> note(number(record)));
                    for (int i = 0; i < records.size(); i++) {
                        if (isPoison(number(records.get(i)))) {
                            throw seeks
                                    ? new BatchListenerFailedException("poison", records.get(i))
                                    : new BatchListenerFailedException("poison", i);
                        }
                    }
                })
                .start();

        Wait.until("the recoverer", () -> recovered.get() == 3);
        awaitCounts(service, new Outcomes(RECORDS, calledAgain.get(), 3));
    }

    @ParameterizedTest
    @ValueSource(strings = {"protect", "observe"})
    void aBatchOfValuesThatIsRetriedWhole(String mode) {
        Service service = service(mode, true)
                .consumer("max.poll.records", 4)
                .bean(new Values(this))
                .start();

        scenario.finish();
        assertThat(recovered.get()).isBetween(3, 12);
        awaitCounts(service, new Outcomes(RECORDS, calledAgain.get(), recovered.get()));
    }

    @ParameterizedTest
    @ValueSource(strings = {"protect", "observe"})
    void recordsThatCannotBeDeserialized(String mode) {
        Service service = service(mode, true)
                .property("spring.kafka.consumer.value-deserializer", ErrorHandlingDeserializer.class.getName())
                .consumer(ErrorHandlingDeserializer.VALUE_DESERIALIZER_CLASS, RefusesPoison.class.getName())
                .onRecord(this::call)
                .start();

        awaitCounts(service, new Outcomes(RECORDS, 1, 3));
    }

    @Test
    void aListenerWhoseFailuresAreNotSeenHasNoSuchMeters() {
        Service service = service("protect", true)
                .listener((MessageListener<String, String>) this::call)
                .start();
        scenario.finish();

        assertThat(service.scrape()).contains("kafka_watchdog_held_records").doesNotContain("given_up");
    }

    private ServiceBuilder service(String mode, boolean seeks) {
        scenario.topic().sendKeyed(RECORDS, number -> "key-" + number);
        DefaultErrorHandler handler =
                new DefaultErrorHandler((record, cause) -> recovered.incrementAndGet(), new FixedBackOff(0, 2));
        handler.setSeekAfterError(seeks);
        return scenario.service()
                .watchdog("mode", mode)
                .property("spring.kafka.listener.poll-timeout", "100ms")
                .bean(handler);
    }

    private void call(ConsumerRecord<String, String> record) {
        boolean first = note(number(record));
        if (isPoison(number(record)) || (first && number(record) == 4)) {
            throw new IllegalStateException("failed");
        }
    }

    /** Returns whether this is the record's first call. */
    private boolean note(int number) {
        boolean first = called.add(number);
        calledAgain.addAndGet(first ? 0 : 1);
        return first;
    }

    private static int number(ConsumerRecord<?, ?> record) {
        return (int) record.offset();
    }

    private static boolean isPoison(int number) {
        return number % 10 == 9;
    }

    private static void awaitCounts(Service service, Outcomes expected) {
        Wait.patiently("the counts")
                .untilAsserted(() -> assertThat(new Outcomes(
                                (long) service.metric("kafka_watchdog_finished_records_total"),
                                (long) service.metric("kafka_watchdog_retries_total"),
                                (long) service.metric("kafka_watchdog_given_up_records_total")))
                        .isEqualTo(expected));
    }

    record Values(OutcomesTest test) {

        @KafkaListener(id = ServiceBuilder.LISTENER_ID, idIsGroup = false, topics = "${topic}", batch = "true")
        void receive(List<String> values) {
            values.forEach(value -> test.note(Integer.parseInt(value)));
            if (values.stream().map(Integer::valueOf).anyMatch(OutcomesTest::isPoison)) {
                throw new IllegalStateException("poison");
            }
        }
    }

    public static final class RefusesPoison implements Deserializer<String> {

        @Override
        public String deserialize(String topic, byte[] data) {
            String value = new String(data, StandardCharsets.UTF_8);
            if (isPoison(Integer.parseInt(value))) {
                throw new SerializationException("poison");
            }
            return value;
        }
    }
}
