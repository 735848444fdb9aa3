package io.github.kafkawatchdog.scenario.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Records that the watchdog holds may have left the broker, so it must not count on fetching them again. */
@SideBySide
class RetentionTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    final Topic topic = scenario.topic();

    @ParameterizedTest
    @ValueSource(strings = {"earliest", "latest", "none"})
    void duringAPause(String reset) {
        topic.send(100);
        commitZero();
        AtomicReference<TopicPartition> first = new AtomicReference<>();
        MessageListenerContainer container = scenario.service()
                .property("spring.kafka.consumer.auto-offset-reset", reset)
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .onRecord(record -> {
                    first.compareAndSet(null, RecordId.of(record).partition());
                    scenario.handle(record, 30);
                })
                .start()
                .container();
        scenario.awaitHandled(1);
        TopicPartition paused = first.get();
        container.pausePartition(paused);
        // More than was held, so that the other partition has to be fetched during the pause.
        topic.send(20);
        Wait.until(
                "the other partition",
                () -> scenario.committed().getOrDefault(topic.partition(1 - paused.partition()), 0L) == 60);
        deleteBefore(paused, 45);
        container.resumePartition(paused);

        scenario.finish().assertClean();
    }

    @Test
    void whileAnotherPartitionIsSought() {
        topic.send(100);
        Service service = scenario.service().start();
        try (Consumer<String, String> consumer = Loops.watched(service, Loops.config(scenario, Map.of()))) {
            consumer.assign(topic.partitions());
            TopicPartition sought =
                    Loops.nextBatch(consumer).partitions().iterator().next();
            deleteBefore(topic.partition(1 - sought.partition()), 45);
            consumer.seek(sought, 0);

            ConsumerRecords<String, String> again = Loops.nextBatch(consumer);
            assertThat(again.partitions()).first().isEqualTo(sought);
            scenario.handleAll(again, 0);
            Wait.until("every record", () -> {
                scenario.handleAll(consumer.poll(Loops.POLL), 0);
                consumer.commitSync();
                return scenario.committed().equals(topic.endOffsets());
            });
        }

        scenario.finish().assertClean();
    }

    private void commitZero() {
        Map<TopicPartition, OffsetAndMetadata> zero = new HashMap<>();
        topic.partitions().forEach(partition -> zero.put(partition, new OffsetAndMetadata(0)));
        Wait.result(scenario.broker()
                .admin()
                .alterConsumerGroupOffsets(scenario.group(), zero)
                .all());
    }

    private void deleteBefore(TopicPartition partition, long offset) {
        Wait.result(scenario.broker()
                .admin()
                .deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(offset)))
                .all());
    }
}
