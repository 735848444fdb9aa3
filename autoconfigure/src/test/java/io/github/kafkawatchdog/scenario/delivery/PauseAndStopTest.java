package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ConcurrentContainerStoppedEvent;

/** Pausing and stopping take effect in the middle of a poll's records, and none goes missing. */
@SideBySide
class PauseAndStopTest extends Overload {

    /** The listener gives its order while it handles this record, counted from 1. */
    private static final int TRIGGER = 30;

    @BeforeEach
    void send() {
        topic.send(RECORDS);
    }

    @ParameterizedTest
    @EnumSource
    void aPausedContainerGetsNoHeldRecords(Kind kind) {
        Service service =
                kind.listen(service(), workAnd(() -> container().pause())).start();

        assertThat(handledWhilePaused()).isLessThan(RECORDS / 2);
        container().resume();
        assertProtected(service);
    }

    @Test
    void pauseImmediateStopsAtTheRunningRecord() {
        Service service = service()
                .containerProperties(properties -> properties.setPauseImmediate(true))
                .onRecord(workAnd(() -> container().pause()))
                .start();

        assertThat(handledWhilePaused()).isEqualTo(TRIGGER);
        container().resume();
        assertProtected(service);
    }

    @ParameterizedTest
    @EnumSource
    void aPausedPartitionWaitsWhileTheOtherGoesOn(Kind kind) {
        Service service = kind.listen(service(), workAnd(() -> container().pausePartition(firstPartition())))
                .start();
        Wait.until("the pause", () -> ledger.handled() > 0 && container().isPartitionPaused(firstPartition()));
        TopicPartition paused = firstPartition();
        long before = handledIn(paused);
        TopicPartition other = topic.partition(1 - paused.partition());

        // These have to be fetched, which the paused partition's held records must not prevent.
        topic.sendTo(other.partition(), 20);
        Wait.until("the other partition to drain", () -> handledIn(other) == RECORDS / 2 + 20);

        assertThat(handledIn(paused)).isEqualTo(before).isLessThan(RECORDS / 2);
        container().resumePartition(paused);
        assertProtected(service);
    }

    @ParameterizedTest
    @EnumSource
    void aStoppedContainerHasCommittedItsWorkAndStartsWhereItLeftOff(Kind kind) {
        Service service = kind.listen(service(), workAnd(() -> container().stop(() -> {})))
                .start();

        assertThat(committedOnceStopped(service)).isEqualTo(ledger.handled()).isLessThan(RECORDS / 2);
        container().start();
        assertProtected(service);
    }

    @Test
    void stopImmediateStopsAtTheRunningRecord() {
        Service service = service()
                .containerProperties(properties -> properties.setStopImmediate(true))
                .onRecord(workAnd(() -> container().stop(() -> {})))
                .start();

        assertThat(committedOnceStopped(service)).isEqualTo(ledger.handled()).isEqualTo(TRIGGER);
        container().start();
        assertProtected(service);
    }

    private java.util.function.Consumer<ConsumerRecord<String, String>> workAnd(Runnable order) {
        return record -> {
            work(record);
            if (ledger.handled() == TRIGGER) {
                order.run();
            }
        };
    }

    private int handledWhilePaused() {
        Wait.until("the pause", () -> container().isContainerPaused());
        int handled = ledger.handled();
        Wait.patiently("no work")
                .during(Duration.ofSeconds(1))
                .atMost(Duration.ofSeconds(10))
                .until(() -> ledger.handled() == handled);
        return handled;
    }

    private long committedOnceStopped(Service service) {
        Wait.until(
                "the stop",
                () -> !service.events(ConcurrentContainerStoppedEvent.class).isEmpty());
        return scenario.committed().values().stream().mapToLong(Long::longValue).sum();
    }

    private TopicPartition firstPartition() {
        return ledger.handlings().get(0).record().partition();
    }

    private long handledIn(TopicPartition partition) {
        return ledger.handlings().stream()
                .filter(handling -> handling.record().partition().equals(partition))
                .count();
    }
}
