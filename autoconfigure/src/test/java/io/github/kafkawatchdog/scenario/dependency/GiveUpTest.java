package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** An operator hands one failing record to the recoverer. */
@SideBySide
class GiveUpTest {

    private static final long LONG_BACK_OFF = 600_000;

    @AutoClose
    final DependentWork work = new DependentWork();

    final Dependency dependency = work.dependency;
    final TopicPartition first = work.scenario.topic().partition(0);

    @ParameterizedTest
    @CsvSource({"RECORD,8", "RECORD,1", "BATCH_THAT_NAMES_A_RECORD,8", "WHOLE_BATCH,8"})
    void aRecordInABackOffGoesAloneAndAtOnce(ListenerKind kind, int workers) {
        dependency.poison.add(150);
        work.send(300);
        ServiceBuilder service = work.service(workers)
                .watchdog("rate", "100000/s")
                .container(container -> container.setCommonErrorHandler(work.handler(LONG_BACK_OFF, 5)));
        Workers<?, ?> control = DependentWork.workersOf(kind.start(work, service));
        Wait.until("its failure", () -> dependency.callsOf(150) > 0);
        assertThat(control.giveUp(first, 0)).as("a record that has succeeded").isFalse();

        Wait.until("the record to be given up", () -> control.giveUp(first, 50));

        work.finishCleanly();
        assertThat(work.givenUp).containsExactly(150);
        assertThat(control.giveUp(first, 50)).as("a second time").isFalse();
    }

    @ParameterizedTest
    @CsvSource({"RECORD,8", "RECORD,1", "WHOLE_BATCH,8", "RETRY_TOPICS,8", "FUTURE,8", "NACK,8"})
    void inAnOutageOnlyThatRecordGoes(ListenerKind kind, int workers) {
        dependency.set(Dependency.State.REFUSES);
        work.send(90);
        Service service = kind.start(work, work.patientService(workers));
        DependentWork.awaitOutage(service);
        work.scenario.ledger().excuse(new RecordId(first, 0));

        Wait.until(
                "the record to be given up",
                () -> DependentWork.workersOf(service).giveUp(first, 0));
        Wait.until("the recoverer", () -> !work.givenUp.isEmpty());

        dependency.set(Dependency.State.UP);
        work.finishCleanly();
        assertThat(work.givenUp).containsExactly(0);
    }

    @ParameterizedTest
    @EnumSource(names = {"RECORD", "BATCH_THAT_NAMES_A_RECORD", "WHOLE_BATCH"})
    void aRecordThatTheRecovererFailsToTakeIsNotCommitted(ListenerKind kind) {
        AtomicInteger recoveries = new AtomicInteger();
        DefaultErrorHandler handler = new DefaultErrorHandler(
                (record, failure) -> {
                    recoveries.incrementAndGet();
                    throw new IllegalStateException("The dead-letter topic is away too");
                },
                new FixedBackOff(0, 2));
        dependency.set(Dependency.State.REFUSES);
        work.send(30);
        Service service = kind.start(
                work, work.patientService(8).container(container -> container.setCommonErrorHandler(handler)));
        DependentWork.awaitOutage(service);

        Wait.until(
                "the record to be given up",
                () -> DependentWork.workersOf(service).giveUp(first, 0));
        Wait.until("the recoverer", () -> recoveries.get() > 0);
        work.awaitProbes(1);

        // The ledger excuses nothing here, so the record must be handled.
        dependency.set(Dependency.State.UP);
        work.finishCleanly();
        assertThat(recoveries).hasValue(1);
    }
}
