package io.github.kafkawatchdog.internal.workers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.internal.settings.Order;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.errors.WakeupException;
import org.junit.jupiter.api.Test;

/** The rounds that the container's polls make: fetching, starting workers, pauses, seeks and failures. */
class PumpTest extends MockedWorkers {

    @Test
    void workersStartOnlyForRecordsThatCanRunAndNoMoreThanTheLimit() {
        start();
        round();
        assertThat(started).isEmpty();

        fetch(0, "aab");
        assertThat(started).hasSize(2);

        fetch(3, "cdef");
        assertThat(started).hasSize(3);
    }

    @Test
    void keysRunOnlyOnceTheGroupKnowsThatAndASeekAtTheNextAssignmentThenStopsAtTheCommit() {
        maySeekAtAssignment = true;
        start();
        fetch(0, "ab");
        assertThat(started).isEmpty();
        group = Map.of(ORDERS, lastCommit());
        assertThat(started).hasSize(2);

        start();
        container.seek(ORDERS, Math.min(2, container.endOffsets(List.of(ORDERS)).get(ORDERS)));

        assertThat(client.position(ORDERS)).isZero();
        assertThat(workers.snapshot().order()).isEqualTo(Order.PARTITION);
    }

    @Test
    void aSeekThroughAWorkersConsumerOutsideItsCallsStopsAtTheCommitToo() {
        maySeekAtAssignment = true;
        start();
        fetch(0, "ab");
        group = Map.of(ORDERS, lastCommit());
        start();

        new WorkerCalls<>(workers, null).applicationConsumer().seek(ORDERS, 2);
        round();

        assertThat(client.position(ORDERS)).isZero();
    }

    @Test
    void aSeekAtAssignmentMeansWhatItSaysIfNoWorkersLeftAnythingUnfinished() {
        group = Map.of(ORDERS, new OffsetAndMetadata(0));
        start();

        container.seek(ORDERS, 2);

        assertThat(client.position(ORDERS)).isEqualTo(2);
    }

    @Test
    void aPollThrowsTheErrorThatEndedAWorker() {
        start();
        Error error = new StackOverflowError();

        workers.fail(error);

        assertThatThrownBy(this::round).isSameAs(error);
    }

    @Test
    void theWorkersThatCouldBeStartedDoAllTheWork() {
        threadsLeft = 1;
        start();
        fetch(0, "abc");

        assertThat(List.of(poll(0), finish(0), finish(0))).containsExactly(List.of(0L), List.of(1L), List.of(2L));
        assertThat(started).hasSize(1);
    }

    @Test
    void aContainerThatCanStartNoWorkerFails() {
        threadsLeft = 0;
        start();

        assertThatThrownBy(() -> {
                    fetch(0, "a");
                    round();
                })
                .hasMessage("No worker of listener=orders could be started");
    }

    @Test
    void onlyTheContainersOwnWakeupEndsItsPoll() {
        start();
        round();
        client.wakeup();
        round();

        container.wakeup();

        assertThatThrownBy(this::round).isInstanceOf(WakeupException.class);
    }

    @Test
    void aPausedPartitionGivesNoRecordUntilItIsResumed() {
        start();
        fetch(0, "a");
        container.pause(List.of(ORDERS));
        assertThat(poll(0)).isEmpty();
        assertThat(client.paused()).containsExactly(ORDERS);

        container.resume(List.of(ORDERS));

        assertThat(poll(0)).containsExactly(0L);
    }
}
