package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Deserializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.annotation.DltHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/** Records that fail go where they would go without the watchdog, and the rest are handled once. */
@SideBySide
class ErrorsTest extends Overload {

    private static final List<String> BAD = List.of("220", "221", "240");

    @ParameterizedTest
    @EnumSource
    void deadLettersArePublishedOnce(Kind kind) {
        topic.send(RECORDS);
        Topic deadLetters = scenario.broker().newTopic("dead-letters", 1);
        ServiceBuilder builder = service()
                .container(container -> container.setCommonErrorHandler(new DefaultErrorHandler(
                        new DeadLetterPublishingRecoverer(template(), (record, failure) -> {
                            excuse(record);
                            return deadLetters.partition(0);
                        }),
                        new FixedBackOff(0, 1))));

        assertProtected(kind.listen(builder, record -> {
                    if (BAD.contains(record.value())) {
                        throw new BatchListenerFailedException("Bad", record);
                    }
                    work(record);
                })
                .start());
        assertThat(deadLetters.read()).containsExactlyInAnyOrderElementsOf(BAD);
    }

    @Test
    void retryTopicsGiveEachBadRecordItsAttempts() {
        topic.send(RECORDS);
        RetryingListener listener = new RetryingListener();
        Service service =
                service().bean(new ThreadPoolTaskScheduler()).bean(listener).start();

        Wait.until("the dead letters", () -> listener.dead.size() >= BAD.size());
        assertProtected(service);
        assertThat(listener.dead).containsExactlyInAnyOrderElementsOf(BAD);
        assertThat(listener.attempts)
                .containsOnlyKeys(BAD)
                .allSatisfy((value, attempts) -> assertThat(attempts).isEqualTo(3));
    }

    @ParameterizedTest
    @EnumSource
    void unreadableRecordsReachTheRecoverer(Kind kind) {
        topic.send(RECORDS);
        List<RecordId> recovered = new CopyOnWriteArrayList<>();
        DefaultErrorHandler handler = new DefaultErrorHandler(
                (record, failure) -> {
                    recovered.add(RecordId.of(record));
                    excuse(record);
                },
                new FixedBackOff(0, 0));
        ServiceBuilder builder = service()
                .consumer("value.deserializer", ErrorHandlingDeserializer.class.getName())
                .consumer(ErrorHandlingDeserializer.VALUE_DESERIALIZER_CLASS, Picky.class.getName())
                .container(container -> container.setCommonErrorHandler(handler));

        assertProtected(kind.listen(builder, record -> {
                    if (record.value() == null) {
                        throw new BatchListenerFailedException("Unreadable", record);
                    }
                    work(record);
                })
                .start());
        assertThat(recovered).hasSameSizeAs(BAD).doesNotHaveDuplicates();
    }

    /** The client throws from the poll after the last good record; the handler's seek must not drop held ones. */
    @ParameterizedTest
    @EnumSource
    void aHandlerMaySeekPastARecordThatFailsInsideThePoll(Kind kind) {
        topic.sendTo(0, RECORDS);
        List<Long> skipped = new CopyOnWriteArrayList<>();
        CommonErrorHandler handler = new CommonErrorHandler() {
            @Override
            public void handleOtherException(
                    Exception failure, Consumer<?, ?> consumer, MessageListenerContainer container, boolean batch) {
                RecordDeserializationException unreadable = (RecordDeserializationException) failure;
                skipped.add(unreadable.offset());
                ledger.excuse(new RecordId(unreadable.topicPartition(), unreadable.offset()));
                consumer.seek(unreadable.topicPartition(), unreadable.offset() + 1);
            }
        };
        ServiceBuilder builder = service()
                .consumer("value.deserializer", Picky.class.getName())
                .container(container -> container.setCommonErrorHandler(handler));

        assertProtected(kind.listen(builder, this::work).start());
        assertThat(skipped).containsExactly(220L, 221L, 240L);
    }

    public static final class Picky implements Deserializer<String> {

        @Override
        public String deserialize(String topic, byte[] data) {
            String value = new String(data, StandardCharsets.UTF_8);
            if (BAD.contains(value)) {
                throw new SerializationException("Unreadable");
            }
            return value;
        }
    }

    class RetryingListener {

        final Map<String, Integer> attempts = new ConcurrentHashMap<>();
        final List<String> dead = new CopyOnWriteArrayList<>();

        @RetryableTopic(attempts = "3", numPartitions = "2")
        @KafkaListener(topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            if (BAD.contains(record.value())) {
                attempts.merge(record.value(), 1, Integer::sum);
                excuse(record);
                throw new IllegalStateException("Bad");
            }
            work(record);
        }

        @DltHandler
        void giveUp(ConsumerRecord<String, String> record) {
            dead.add(record.value());
        }
    }
}
