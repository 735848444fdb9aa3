package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;

/** Each attempt gets the record that it would get in stock, whatever makes or changes it on the way. */
@SideBySide
@SuppressWarnings({"unchecked", "rawtypes"})
class RecordContentTest {

    private static final long UNREADABLE = 50;

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;
    final List<String> wrong = new CopyOnWriteArrayList<>();

    /** How the consumer factory comes by its value deserializer. */
    enum Given {
        CLASS,
        OBJECT,
        SUPPLIER
    }

    private ServiceBuilder service(Given given, Supplier<Deserializer<?>> values) {
        ServiceBuilder service =
                work.service(8).container(container -> container.setCommonErrorHandler(work.recovering(0, 2)));
        return switch (given) {
            case CLASS ->
                service.property(
                        "spring.kafka.consumer.value-deserializer",
                        values.get().getClass().getName());
            case OBJECT ->
                KeyedWork.changing(
                        service, DefaultKafkaConsumerFactory.class, it -> it.setValueDeserializer(values.get()));
            case SUPPLIER ->
                KeyedWork.changing(
                        service, DefaultKafkaConsumerFactory.class, it -> it.setValueDeserializerSupplier(values));
        };
    }

    /** Changes each value. One record in ten fails once, and record 25 always. */
    private MessageListener<String, StringBuilder> expecting(String suffix, int stamps) {
        return record -> work.attempt(record, attempt -> {
            if (!String.valueOf(record.value()).equals(record.offset() + suffix) || stamps(record) != stamps) {
                wrong.add("attempt %d at %d: %s, %d stamps"
                        .formatted(attempt, record.offset(), record.value(), stamps(record)));
            }
            if (record.value() != null) {
                record.value().append(" tried");
            }
            record.headers().add("stamp", new byte[0]);
            if (record.offset() == 25 || (record.offset() % 10 == 9 && attempt == 1)) {
                throw new IllegalStateException("failed");
            }
            scenario.handle(record, 5);
        });
    }

    private static long stamps(ConsumerRecord<?, ?> record) {
        return Arrays.stream(record.headers().toArray())
                .filter(it -> it.key().equals("stamp"))
                .count();
    }

    @ParameterizedTest(name = "{0}, watchdog enabled: {1}")
    @CsvSource({"CLASS,false", "CLASS,true", "OBJECT,true", "SUPPLIER,true"})
    void noAttemptSeesWhatAnEarlierOneDidToItsRecord(Given given, boolean enabled) {
        work.send(100);
        service(given, MutableValues::new)
                .watchdog("enabled", enabled)
                .consumer("fetch.max.wait.ms", 50)
                .listener(expecting("", 0))
                .start();

        work.finishCleanly();
        assertThat(wrong).isEmpty();
        assertThat(work.recovered).map(record -> record.value().toString()).containsExactly("25 tried");
        assertThat(work.warnings())
                .filteredOn(line -> line.contains("fetch one again") && line.contains("a Supplier of deserializers"))
                .hasSize(given == Given.SUPPLIER ? 1 : 0);
    }

    public static class KeysWithTheTime implements Deserializer<String> {

        @Override
        public String deserialize(String topic, byte[] data) {
            return new String(data, StandardCharsets.UTF_8) + " read at " + System.nanoTime();
        }
    }

    @ParameterizedTest
    @CsvSource({"CLASS,2", "SUPPLIER,1"})
    void equalBytesAreOneKeyOrElseThePartitionIs(Given values, int atOnce) {
        scenario.topic().sendKeyed(100, number -> "key-" + number % 2);
        work.judgeBy(record -> record.offset() % 2);
        service(values, StringDeserializer::new)
                .property("spring.kafka.consumer.key-deserializer", KeysWithTheTime.class.getName())
                .onRecord(record -> work.handleTogether(record, atOnce, 5))
                .start();

        work.finishCleanly();
        assertThat(work.peak()).isEqualTo(atOnce);
        assertThat(work.warnings())
                .filteredOn(line -> line.contains("equal keys are not known"))
                .hasSize(2 - atOnce);
    }

    /** Cannot read one record, and fails if it is used once closed or by two threads at once. */
    public static class Strict extends MutableValues {

        final AtomicBoolean inUse = new AtomicBoolean();
        volatile boolean closed;

        @Override
        public StringBuilder deserialize(String topic, byte[] data) {
            if (closed || inUse.getAndSet(true)) {
                throw new IllegalStateException("closed, or in use");
            }
            Wait.sleep(1);
            StringBuilder value = super.deserialize(topic, data);
            inUse.set(false);
            if (value.toString().equals(Long.toString(UNREADABLE))) {
                throw new SerializationException("unreadable");
            }
            return value;
        }

        @Override
        public void close() {
            closed = true;
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"OBJECT", "SUPPLIER"})
    void anErrorHandlingDeserializerOnTheFactoryReportsItsFailuresAndIsClosedLast(Given given) {
        work.send(100);
        List<Strict> made = new CopyOnWriteArrayList<>();
        Service service = service(given, () -> {
                    Strict strict = new Strict();
                    made.add(strict);
                    return new ErrorHandlingDeserializer<>(strict);
                })
                .listener(expecting("", 0))
                .start();

        work.finishCleanly();
        assertThat(wrong).isEmpty();
        assertThat(work.recoveredOffsets()).containsExactly(25L, UNREADABLE);
        assertThat(made).noneMatch(it -> it.closed);
        service.close();
        assertThat(made).anyMatch(it -> it.closed);
    }

    /** What code between the client and the container does with each record. */
    enum Touch {
        READS,
        CHANGES,
        REPLACES;

        @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
        ConsumerRecords<String, StringBuilder> all(ConsumerRecords<String, StringBuilder> records) {
            Map<TopicPartition, List<ConsumerRecord<String, StringBuilder>>> touched = new HashMap<>();
            records.partitions()
                    .forEach(id -> touched.put(
                            id, records.records(id).stream().map(this::one).toList()));
            return this == REPLACES ? new ConsumerRecords<>(touched) : records;
        }

        private ConsumerRecord<String, StringBuilder> one(ConsumerRecord<String, StringBuilder> record) {
            StringBuilder value = record.value();
            if (this != READS && value != null) {
                value = (this == CHANGES ? value : new StringBuilder(value)).append(" touched");
                record.headers().add("stamp", new byte[0]);
            }
            return new ConsumerRecord<>(
                    record.topic(),
                    record.partition(),
                    record.offset(),
                    record.timestamp(),
                    record.timestampType(),
                    record.serializedKeySize(),
                    record.serializedValueSize(),
                    record.key(),
                    value,
                    record.headers(),
                    record.leaderEpoch());
        }
    }

    public static class Touching implements ConsumerInterceptor<String, StringBuilder> {

        private Touch touch;

        @Override
        public void configure(Map<String, ?> config) {
            touch = Touch.valueOf((String) config.get("touch"));
        }

        @Override
        public ConsumerRecords<String, StringBuilder> onConsume(ConsumerRecords<String, StringBuilder> records) {
            return touch.all(records);
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

        @Override
        public void close() {}
    }

    private static ServiceBuilder touching(ServiceBuilder service, Touch touch, boolean interceptor) {
        if (interceptor) {
            return service.consumer("interceptor.classes", Touching.class.getName())
                    .consumer("touch", touch);
        }
        return service.decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
            Object result = Calls.forward(client, method, args);
            return result instanceof ConsumerRecords records ? touch.all(records) : result;
        }));
    }

    @ParameterizedTest(name = "{0}, as an interceptor: {1}")
    @CsvSource({"READS,true", "CHANGES,true", "REPLACES,true", "READS,false", "CHANGES,false", "REPLACES,false"})
    void everyAttemptSeesOnceWhatAnInterceptorOrAPostProcessorDid(Touch touch, boolean interceptor) {
        work.send(100);
        touching(service(Given.CLASS, ErrorHandlingDeserializer::new), touch, interceptor)
                .consumer(ErrorHandlingDeserializer.VALUE_DESERIALIZER_CLASS, Strict.class.getName())
                .listener(touch == Touch.READS ? expecting("", 0) : expecting(" touched", 1))
                .start();

        work.finishCleanly();
        assertThat(wrong).isEmpty();
        assertThat(work.recoveredOffsets()).containsExactly(25L, UNREADABLE);
        assertThat(work.peak()).isGreaterThan(1);
    }

    /** A retry of a record that an interceptor has changed is fetched by a second client. */
    @Test
    void theFactorysDeserializerIsConfiguredAndClosedOnceAndUsedByOneThreadAtATime() {
        work.send(45);
        List<String> calls = new CopyOnWriteArrayList<>();
        Strict only = new Strict() {
            @Override
            public void configure(Map<String, ?> config, boolean isKey) {
                calls.add("configure");
            }

            @Override
            public void close() {
                calls.add("close");
            }
        };
        Service service = touching(service(Given.OBJECT, () -> only), Touch.CHANGES, true)
                .listener(expecting(" touched", 1))
                .start();

        work.finishCleanly();
        service.close();

        assertThat(wrong).isEmpty();
        assertThat(calls).containsExactly("configure", "close");
    }

    @Test
    void anInterceptorsCopyOfAnUnreadableRecordDoesNotPassForATombstone() {
        work.send(100);
        List<Long> skipped = new CopyOnWriteArrayList<>();
        DefaultErrorHandler skipping = new DefaultErrorHandler() {
            @Override
            public void handleOtherException(
                    Exception failure, Consumer<?, ?> consumer, MessageListenerContainer container, boolean batch) {
                RecordDeserializationException unreadable = (RecordDeserializationException) failure;
                skipped.add(unreadable.offset());
                scenario.ledger().excuse(work.id(0, unreadable.offset()));
                consumer.seek(unreadable.topicPartition(), unreadable.offset() + 1);
            }
        };
        touching(service(Given.CLASS, Strict::new), Touch.REPLACES, true)
                .container(container -> container.setCommonErrorHandler(skipping))
                .onRecord(record -> work.handle(record, 0))
                .start();

        work.finishCleanly();
        assertThat(skipped).containsExactly(UNREADABLE);
        assertThat(work.handled()).isEqualTo(99);
    }
}
