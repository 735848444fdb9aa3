package io.github.kafkawatchdog.scenario.dependency;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.HashSet;
import java.util.IntSummaryStatistics;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code @Transactional} listeners on a real database. {@code .ci/postgres} runs this. */
@SideBySide
@EnabledIfSystemProperty(named = PostgresServer.BIN_PROPERTY, matches = ".+")
class PostgresTest {

    private static final String WORKERS = "listeners." + ServiceBuilder.LISTENER_ID + ".workers";

    private final PostgresServer server = new PostgresServer();
    private final DependentWork work = new DependentWork();
    private final Scenario scenario = work.scenario;

    @AfterEach
    void close() {
        try (server) {
            work.close();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "32", "auto"})
    void aServerThatIsStoppedAndStartedCostsNoRecord(String workers) {
        work.send(30);
        Service service = Payments.addTo(work.patientService(workers), server, 5)
                .bean(work.handler(0, 2))
                .start();
        awaitStored(service, 30);

        // Records keep coming, so that the stop ends transactions half-way.
        CompletableFuture<Void> stopped = CompletableFuture.runAsync(server::stop, task -> new Thread(task).start());
        work.sendUntil("the stop", stopped::isDone);
        Wait.result(stopped);
        work.send(300);
        DependentWork.awaitOutage(service);
        server.start();
        long since = System.nanoTime();

        awaitCommitted();
        System.out.printf(
                "PostgreSQL on %s: all committed %.1f s after its start%n", workers, DependentWork.secondsSince(since));
        assertThat(work.givenUp).isEmpty();
        assertThat(new HashSet<>(Payments.stored(service)))
                .hasSameSizeAs(scenario.topic().sent());
    }

    /** With no limit, the last of 64 calls would wait five rounds for a connection, which is longer than Hikari does. */
    @Test
    void workersThatOutnumberASharedPoolCostNoRecordOfTheirsOrOfANeighbour() {
        Topic neighbours = scenario.broker().newTopic("neighbour", 1);
        AtomicInteger neighbourHandled = new AtomicInteger();
        ServiceBuilder builder = scenario.service().watchdog(WORKERS, 64).bean(work.handler(0, 0));
        Payments.addTo(builder, server, Payments.CONNECTION_TIMEOUT_MILLIS * 8 / 30);
        work.send(210);
        Service service =
                Payments.addNeighbour(builder, neighbours, neighbourHandled).start();
        awaitStored(service, 1);
        long since = System.nanoTime();

        neighbours.send(20);

        Wait.until("the neighbour's records", () -> neighbourHandled.get() + work.givenUp.size() >= 20);
        double neighbourTook = DependentWork.secondsSince(since);
        awaitCommitted();
        System.out.printf(
                "64 workers on 10 connections: 210 records in %.1f s, the neighbour's 20 in %.1f s%n",
                DependentWork.secondsSince(since), neighbourTook);
        assertThat(work.givenUp).isEmpty();
        assertThat(Payments.stored(service)).hasSize(210).doesNotHaveDuplicates();
        assertThat(Logs.containing(scenario.group()))
                .anyMatch(line -> line.contains("64 workers outnumber the 10 connections of the pool 'dataSource'"));
    }

    @Test
    void autoKeepsToAboutThePoolsSize() {
        work.send(3000);
        Service service = Payments.addTo(work.service("auto"), server, 50)
                .bean(work.handler(0, 0))
                .start();
        Workers<?, ?> workers = DependentWork.workersOf(service);
        Wait.until("the first 600", () -> workers.snapshot().totals().finished() >= 600);
        long since = System.nanoTime();
        IntSummaryStatistics calls = new IntSummaryStatistics();

        Wait.until("the next 2,000", () -> {
            WorkersView.Snapshot snapshot = workers.snapshot();
            calls.accept(snapshot.calls().size());
            return snapshot.totals().finished() >= 2600;
        });

        System.out.printf(
                "auto on 10 connections that allow at most 200 records a second: %.0f a second, calls at once %s%n",
                2000 / DependentWork.secondsSince(since), calls);
        awaitCommitted();
        assertThat(calls.getMax()).isGreaterThanOrEqualTo(8);
        assertThat(calls.getAverage()).isLessThanOrEqualTo(20);
        assertThat(work.givenUp).isEmpty();
        assertThat(Payments.stored(service)).hasSize(3000).doesNotHaveDuplicates();
    }

    private static void awaitStored(Service service, int count) {
        Wait.until(count + " rows", () -> Payments.stored(service).size() >= count);
    }

    private void awaitCommitted() {
        Wait.until(
                "the last commit",
                () -> scenario.committed().equals(scenario.topic().endOffsets()));
    }
}
