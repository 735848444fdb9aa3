package io.github.kafkawatchdog.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.util.backoff.FixedBackOff;

/** On a real broker, workers have finished records 0 to 999 except 3 and 700, and a consumer without workers takes over. */
@SideBySide
class RollbackTest {

    @AutoClose
    private final Scenario scenario = new Scenario(1);

    private final TopicPartition partition = scenario.topic().partition(0);
    private final List<Long> handled = new CopyOnWriteArrayList<>();

    @BeforeEach
    void send() {
        scenario.topic().send(1000);
    }

    @ParameterizedTest
    @EnumSource
    void finishedRecordsAreSkippedThroughARetryAndARestart(Protocol protocol) {
        leaveMetadata(System.currentTimeMillis());
        AtomicInteger attempts = new AtomicInteger();
        try (Service first = scenario.service()
                .protocol(protocol)
                .bean(new DefaultErrorHandler(new FixedBackOff(20, FixedBackOff.UNLIMITED_ATTEMPTS)))
                .onRecord(record -> {
                    if (record.offset() == 700 || attempts.incrementAndGet() < 3) {
                        throw new IllegalStateException("fails");
                    }
                    handled.add(record.offset());
                })
                .start()) {
            awaitCommit(700);
            assertThat(first.container().isRunning()).isTrue();
        }

        scenario.service()
                .protocol(protocol)
                .onBatch(records -> records.forEach(this::handle))
                .start();
        awaitCommit(1000);

        assertThat(handled).containsExactly(3L, 700L);
    }

    @Test
    void metadataThatIsOlderThanTheRecordsMeansAReplay() {
        leaveMetadata(System.currentTimeMillis() - Duration.ofHours(1).toMillis());

        scenario.service().onRecord(this::handle).start();
        awaitCommit(1000);

        assertThat(handled).hasSize(997);
    }

    @Test
    void aSeekToTheApplicationsHighestOffsetPassesNothingThatWorkersLeftUnfinished() {
        commitWith(CommitMetadata.listingNothing(3));
        try (Service first = seekingTo(900)
                .bean(new DefaultErrorHandler(new FixedBackOff(20, FixedBackOff.UNLIMITED_ATTEMPTS)))
                .onRecord(record -> {
                    if (record.offset() == 700) {
                        throw new IllegalStateException("fails");
                    }
                    handle(record);
                })
                .start()) {
            awaitCommit(700);
            assertThat(first.container().isRunning()).isTrue();
        }

        seekingTo(900).onRecord(this::handle).start();

        awaitCommit(1000);
        assertThat(handled).hasSize(997).doesNotHaveDuplicates();
    }

    @Test
    void anErrorHandlerCanStillSeekPastAFirstRecordThatCannotBeRead() {
        commitWith(CommitMetadata.listingNothing(3));
        DefaultErrorHandler skipping = new DefaultErrorHandler() {
            @Override
            public void handleOtherException(
                    Exception failure, Consumer<?, ?> consumer, MessageListenerContainer container, boolean batch) {
                consumer.seek(partition, ((RecordDeserializationException) failure).offset() + 1);
            }
        };

        scenario.service()
                .property("spring.kafka.consumer.value-deserializer", RefusingThree.class.getName())
                .bean(skipping)
                .onRecord(this::handle)
                .start();

        awaitCommit(1000);
        assertThat(handled).hasSize(996);
    }

    public static class RefusingThree implements Deserializer<String> {
        @Override
        public String deserialize(String topic, byte[] data) {
            if (Arrays.equals(data, new byte[] {'3'})) {
                throw new SerializationException("unreadable");
            }
            return "";
        }
    }

    private ServiceBuilder seekingTo(long offset) {
        return scenario.service()
                .containerProperties(properties ->
                        properties.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                            @Override
                            public void onPartitionsAssigned(
                                    Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                                consumer.endOffsets(partitions)
                                        .forEach((it, end) -> consumer.seek(it, Math.min(offset, end)));
                            }
                        }));
    }

    @Test
    void observeRepeatsThemAndWarns() {
        leaveMetadata(System.currentTimeMillis());

        scenario.service().watchdog("mode", "observe").onRecord(this::handle).start();
        awaitCommit(1000);

        assertThat(handled).hasSize(997);
        assertThat(Logs.containing("Up to 995 records of " + partition))
                .singleElement()
                .asString()
                .startsWith("WARN");
    }

    private void leaveMetadata(long newestTimestamp) {
        commitWith(new CommitMetadata(1000, new long[] {3, 700}, newestTimestamp, 0));
    }

    private void commitWith(CommitMetadata metadata) {
        String text = metadata.encode(partition, 3);
        Wait.result(scenario.broker()
                .admin()
                .alterConsumerGroupOffsets(scenario.group(), Map.of(partition, new OffsetAndMetadata(3, text)))
                .all());
    }

    private void handle(ConsumerRecord<String, String> record) {
        handled.add(record.offset());
    }

    private void awaitCommit(long offset) {
        Wait.until("a commit of " + offset, () -> scenario.committed().get(partition) == offset);
    }
}
