package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** With {@code outage} set, a dependency that fails every call costs no good record. */
@SideBySide
class OutageTest {

    @AutoClose
    final DependentWork work = new DependentWork();

    final Dependency dependency = work.dependency;

    static Stream<Arguments> listeners() {
        return Stream.of(ListenerKind.values())
                .flatMap(kind -> Stream.of(Arguments.of(kind, 8), Arguments.of(kind, 1)));
    }

    @ParameterizedTest
    @MethodSource("listeners")
    void onlyPoisonIsGivenUpAndItGetsItsAttempts(ListenerKind kind, int workers) {
        work.send(300);
        // A batch listener may need only one call for each partition.
        dependency.setAtCall(DependentWork.PARTITIONS, Dependency.State.REFUSES);
        DependentWork.awaitOutage(kind.start(work, work.patientService(workers)));
        work.awaitProbes(1);
        assertThat(work.givenUp).isEmpty();
        if (kind.attempts == 0) {
            dependency.set(Dependency.State.UP);
            work.finishCleanly();
            assertThat(work.givenUp).isEmpty();
            return;
        }

        dependency.returnToPoison();
        Wait.until("the first call after the return", () -> !dependency.poison.isEmpty());
        sendUntilCommitted(dependency.poison.iterator().next());
        work.finishCleanly();
        int amongGood = work.sendPoison();
        sendUntilCommitted(amongGood);
        work.finishCleanly();

        if (kind != ListenerKind.DEFAULT_HANDLER) {
            work.sendUntil("the recoverer", () -> work.givenUp.size() >= 2);
            assertThat(work.givenUp).containsExactlyInAnyOrderElementsOf(dependency.poison);
        }
        assertThat(dependency.callsOf(amongGood)).isBetween(kind.attempts, kind.attempts + kind.extraCalls);
        System.out.printf("%s on %d: poison had %d calls%n", kind, workers, dependency.callsOf(amongGood));
    }

    private void sendUntilCommitted(int number) {
        TopicPartition partition = work.scenario.topic().partition(number % DependentWork.PARTITIONS);
        work.sendUntil(
                "the commit to pass record " + number,
                () -> work.scenario.committed().getOrDefault(partition, 0L) > number / DependentWork.PARTITIONS);
    }

    @ParameterizedTest
    @EnumSource(names = {"REFUSES", "HANGS"})
    void theDependencyGetsAFewProbesAndThenAllWorkersAgain(Dependency.State down) {
        work.send(1500);
        dependency.setAtCall(200, down);
        Service service = work.start(work.patientService(32), 0);
        DependentWork.awaitOutage(service);
        long noticedAt = System.nanoTime();
        int untilNoticed = dependency.refused();
        work.awaitProbes(4);
        int probes = dependency.refused() - untilNoticed;
        double seconds = DependentWork.secondsSince(noticedAt);

        dependency.set(Dependency.State.UP);
        long returnedAt = System.nanoTime();
        Workers<?, ?> workers = DependentWork.workersOf(service);
        Wait.until("the outage to end", () -> workers.snapshot().outage() == null);
        CompletableFuture<Void> release = new CompletableFuture<>();
        dependency.answerAfter(release);
        work.send(300);
        Wait.until("32 calls at once", () -> dependency.running() == 32);
        double toFullSpeed = DependentWork.secondsSince(returnedAt);
        release.complete(null);

        work.finishCleanly();
        assertThat(work.givenUp).isEmpty();
        assertThat((double) probes).isLessThanOrEqualTo(1 + 2 * seconds);
        System.out.printf(
                "%s: %d failed calls until it was noticed, %d probes in %.1f s, 32 calls at once %.1f s after the return%n",
                down, untilNoticed, probes, seconds, toFullSpeed);
    }

    @ParameterizedTest
    @CsvSource({"RECORD,32", "RECORD,1", "WHOLE_BATCH,8"})
    void aDependencyThatComesAndGoesCostsNoRecord(ListenerKind kind, int workers) {
        work.send(30);
        Workers<?, ?> view = DependentWork.workersOf(kind.start(work, work.patientService(workers)));
        work.scenario.awaitHandled(30);
        for (long millis : new long[] {300, 2000, 700, 100, 1200}) {
            dependency.set(Dependency.State.REFUSES);
            long since = System.nanoTime();
            work.sendUntil("the return", () -> DependentWork.secondsSince(since) * 1000 > millis);
            dependency.set(Dependency.State.UP);
            work.sendUntil(
                    "no record to be failing", () -> view.snapshot().failing().isEmpty());
        }
        work.finishCleanly();
        assertThat(dependency.refused()).isPositive();
        assertThat(work.givenUp).isEmpty();
    }

    /** Record 0 fails on both sides of a success, as poison does, but by then the others fail too. */
    @Test
    void aRecordThatFailedBeforeTheOutageUsesNoAttemptInIt() {
        work.send(1);
        CompletableFuture<Void> othersFail = new CompletableFuture<>();
        dependency.set(Dependency.State.REFUSES);
        work.patientService(8)
                .bean(work.handler(0, 2))
                .onRecord(record -> {
                    int number = Topic.number(record);
                    if (number == 0 && work.scenario.ledger().handled() > 0) {
                        Wait.result(othersFail);
                    }
                    if (number == 1) {
                        work.scenario.handle(record, 0);
                    } else {
                        dependency.call(record);
                    }
                })
                .start();
        Wait.until("its first failure", () -> dependency.refused() > 0);
        work.send(1);
        work.scenario.awaitHandled(1);
        work.send(2);
        Wait.until("the others to fail again", () -> dependency.callsOf(2) > 1 && dependency.callsOf(3) > 1);
        othersFail.complete(null);
        work.awaitProbes(3);

        dependency.set(Dependency.State.UP);

        work.finishCleanly();
        assertThat(work.givenUp).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(ints = {16, 1})
    void afterTheBoundTheErrorHandlerGivesUpOneRecordAtATime(int workers) {
        work.send(300);
        dependency.set(Dependency.State.REFUSES);
        List<Long> givenUpAt = new CopyOnWriteArrayList<>();
        DefaultErrorHandler handler = new DefaultErrorHandler(
                (record, failure) -> {
                    givenUpAt.add(System.nanoTime());
                    work.recover(record, failure);
                },
                new FixedBackOff(100, 2));
        Service service = work.service(workers)
                .watchdog("outage", "5s")
                .bean(handler)
                .onRecord(dependency::call)
                .start();
        DependentWork.awaitOutage(service);
        long boundEndsAt = DependentWork.workersOf(service).snapshot().outage().boundEndsAt();
        Wait.until("five records given up", () -> work.givenUp.size() >= 5);
        dependency.set(Dependency.State.UP);
        double seconds = DependentWork.secondsSince(boundEndsAt);

        work.finishCleanly();
        assertThat(givenUpAt.get(0) - boundEndsAt).isPositive();
        assertThat((double) work.givenUp.size()).isLessThanOrEqualTo(1 + seconds / 0.2);
    }
}
