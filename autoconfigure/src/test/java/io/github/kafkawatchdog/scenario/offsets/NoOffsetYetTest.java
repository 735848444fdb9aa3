package io.github.kafkawatchdog.scenario.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.context.ApplicationListener;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;
import org.springframework.kafka.listener.ContainerProperties.AssignmentCommitOption;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.Acknowledgment;

/** Under {@code auto.offset.reset=latest}, a partition without a committed offset starts again at its end. */
@SideBySide
class NoOffsetYetTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    final Topic topic = scenario.topic();

    enum Setup {
        NO_COMMIT_ON_ASSIGNMENT,
        MANUAL_ACKS,
        AUTO_COMMIT
    }

    @ParameterizedTest
    @EnumSource
    void aContainerThatStopsLosesNothingThatItHeld(Setup setup) {
        AcknowledgingMessageListener<String, String> listener = (record, ack) -> {
            scenario.handle(record, 20);
            Optional.ofNullable(ack).ifPresent(Acknowledgment::acknowledge);
        };
        Service service = latest().consumer("enable.auto.commit", setup == Setup.AUTO_COMMIT)
                .consumer("auto.commit.interval.ms", 600_000)
                .containerProperties(properties -> {
                    properties.setAssignmentCommitOption(AssignmentCommitOption.NEVER);
                    properties.setAckMode(setup == Setup.MANUAL_ACKS ? AckMode.MANUAL : AckMode.BATCH);
                })
                .listener(listener)
                .start();

        stopAfterFiveAndStart(service.container());
    }

    @Test
    void aContainerWithPartitionsAssignedByHandSkipsNoHeldRecord() {
        Service service = latest().bean(new ByHand()).start();

        stopAfterFiveAndStart(service.container());
    }

    @Test
    void aHandWrittenLoopSkipsNoHeldRecord() {
        Service service = scenario.service().start();
        Map<String, Object> config = Loops.config(scenario, Map.of("auto.offset.reset", "latest"));
        try (Consumer<String, String> consumer = Loops.watched(service, config)) {
            consumer.assign(topic.partitions());
            topic.partitions().forEach(consumer::position);
            topic.send(100);
            ConsumerRecords<String, String> records = Loops.nextBatch(consumer);
            scenario.handleAll(records, 0);
            consumer.commitSync(Loops.ends(records));
        }

        latest().onRecord(record -> scenario.handle(record, 0)).start();
        scenario.finish().assertClean();
    }

    /** It would replay from such an offset at every start. */
    @Test
    void aLoopThatNeverCommitsIsGivenNoOffset() {
        Service service = scenario.service().start();
        Map<String, Object> config = Loops.config(scenario, Map.of("auto.offset.reset", "latest"));
        try (Consumer<String, String> consumer = Loops.watched(service, config)) {
            consumer.assign(topic.partitions());
            topic.partitions().forEach(consumer::position);
            topic.send(100);
            assertThat(Loops.nextBatch(consumer).count()).isEqualTo(100);
        }

        assertThat(scenario.committed()).isEmpty();
    }

    private ServiceBuilder latest() {
        return scenario.service()
                .property("spring.kafka.consumer.auto-offset-reset", "latest")
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .property("spring.kafka.listener.idle-event-interval", "100ms")
                .bean(new PauseOncePositioned());
    }

    private void stopAfterFiveAndStart(MessageListenerContainer container) {
        Wait.until("the pause", container::isContainerPaused);
        topic.send(100);
        container.resume();
        scenario.awaitHandled(5);
        container.stop();
        container.start();

        Wait.until("every record", () -> scenario.ledger().findings().lost().isEmpty());
        scenario.ledger().findings().assertSafe();
    }

    /** So that one poll brings all that is sent afterwards. */
    static class PauseOncePositioned implements ApplicationListener<ListenerContainerIdleEvent> {

        private final AtomicBoolean done = new AtomicBoolean();

        @Override
        public void onApplicationEvent(ListenerContainerIdleEvent event) {
            Consumer<?, ?> consumer = event.getConsumer();
            if (!consumer.assignment().isEmpty() && !done.getAndSet(true)) {
                consumer.assignment().forEach(consumer::position);
                event.getContainer(MessageListenerContainer.class).pause();
            }
        }
    }

    class ByHand {

        @KafkaListener(
                id = ServiceBuilder.LISTENER_ID,
                idIsGroup = false,
                topicPartitions =
                        @org.springframework.kafka.annotation.TopicPartition(topic = "${topic}", partitions = "0-1"))
        void receive(ConsumerRecord<String, String> record) {
            scenario.handle(record, 20);
        }
    }
}
