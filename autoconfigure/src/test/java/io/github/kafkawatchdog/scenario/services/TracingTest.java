package io.github.kafkawatchdog.scenario.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.instrumentation.kafkaclients.v2_6.KafkaTelemetry;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.kafka.annotation.KafkaListener;

/** OpenTelemetry starts a record's span in the iterator of its partition's list, and ends it at the next step. */
@SideBySide
class TracingTest {

    private static final int RECORDS = 120;

    @AutoClose
    final Scenario scenario = new Scenario();

    private final InMemorySpanExporter ended = InMemorySpanExporter.create();

    @AutoClose
    private final OpenTelemetrySdk telemetry = OpenTelemetrySdk.builder()
            .setTracerProvider(SdkTracerProvider.builder()
                    .addSpanProcessor(SimpleSpanProcessor.create(ended))
                    .build())
            .build();

    private final List<String> spansInTheListener = new CopyOnWriteArrayList<>();

    enum Reader {
        RECORD_LISTENER,
        SLICED_RECORD_LISTENER,
        WHOLE_BATCH,
        BY_PARTITION,
        WITHIN_BUDGET
    }

    static Stream<Arguments> readersAndModes() {
        return Stream.of("protect", "observe")
                .flatMap(mode -> Stream.of(Reader.values()).map(reader -> Arguments.of(reader, mode)));
    }

    @ParameterizedTest
    @MethodSource("readersAndModes")
    void eachRecordIsHandledInASpanOfItsOwn(Reader reader, String mode) {
        scenario.topic().send(RECORDS);
        ServiceBuilder builder = scenario.service()
                .watchdog("mode", mode)
                .containerProperties(it -> it.setPauseImmediate(reader == Reader.SLICED_RECORD_LISTENER))
                .decorateClient(KafkaTelemetry.create(telemetry)::wrap);
        boolean single = reader == Reader.RECORD_LISTENER || reader == Reader.SLICED_RECORD_LISTENER;
        Service service = (single ? builder.onRecord(this::work) : builder.bean(new BatchListener(reader))).start();

        scenario.finish().assertClean();
        assertThat(spansInTheListener).hasSize(RECORDS).doesNotHaveDuplicates();
        assertThat(ended.getFinishedSpanItems().stream().map(span -> span.getSpanId()))
                .containsAll(spansInTheListener);
        assertThat(service.metric("kafka_watchdog_cuts_total") > 0).isEqualTo(mode.equals("protect"));
    }

    private void work(ConsumerRecord<String, String> record) {
        spansInTheListener.add(Span.current().getSpanContext().getSpanId());
        scenario.handle(record, 10);
    }

    class BatchListener {

        private final Reader reader;

        BatchListener(Reader reader) {
            this.reader = reader;
        }

        @KafkaListener(topics = "${topic}", batch = "true")
        void receive(ConsumerRecords<String, String> records) {
            switch (reader) {
                case BY_PARTITION ->
                    records.partitions().forEach(it -> records.records(it).forEach(TracingTest.this::work));
                case WITHIN_BUDGET -> Budget.within(records).forEach(TracingTest.this::work);
                default -> records.forEach(TracingTest.this::work);
            }
        }
    }
}
