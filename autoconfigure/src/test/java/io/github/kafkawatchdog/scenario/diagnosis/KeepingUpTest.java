package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Whether a consumer keeps up is judged by what arrives and what it handles, whatever the size of a poll. */
@SideBySide
class KeepingUpTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    private final AtomicLong cost = new AtomicLong(20);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aFeedOfTwiceItsSpeedIsFallingBehindUntilItIsCatchingUp(boolean batch) {
        ServiceBuilder builder =
                scenario.service().consumer("max.poll.records", 50).watchdog("window", "4s");
        Service service = awaitStable(
                (batch ? builder.onBatch(records -> records.forEach(this::work)) : builder.onRecord(this::work))
                        .start(),
                2);

        long start = System.nanoTime();
        feedUntil(start, () -> !service.events(Warning.class).isEmpty());
        long first = report(service).work().backlog();
        feedUntil(start, () -> {
            assertThat(service.health()).isEqualTo("DEGRADED");
            return !lines("Still behind").isEmpty();
        });

        Warning warning = service.events(Warning.class).get(0);
        assertThat(warning.problem()).isEqualTo(Problem.FALLING_BEHIND);
        assertThat(number(warning.detail(), "out")).isPositive().isLessThan(number(warning.detail(), "in"));
        assertThat(warning.advice()).contains("workers=auto");
        assertThat(number(lines("Still behind").get(0), "backlog")).isGreaterThan(first);
        assertThat(number(report(service).findings().get(0).detail(), "backlog"))
                .isGreaterThan(first);
        assertThat(service.metric("kafka_watchdog_backlog_oldest_age_seconds")).isGreaterThan(1);

        awaitEvent(service, Recovery.class);
        scenario.finish();
        assertThat(service.events(Warning.class)).hasSize(1);
    }

    @Test
    void burstsThatEachTakeNearlyTwoWindowsToDrainAreQuiet() {
        Service service = awaitStable(
                scenario.service().watchdog("window", "4s").onRecord(this::work).start(), 2);

        for (int burst = 1; burst <= 3; burst++) {
            scenario.topic().send(350);
            scenario.awaitHandled(burst * 350 - 10);
        }

        scenario.finish().assertClean();
        assertThat(service.events(Warning.class)).isEmpty();
    }

    @Test
    void aListenerThatTurnsSlowAndMeetsABurstSaysWhatItsCostWasAndWhenItWillBeDone() {
        cost.set(1);
        scenario.topic().send(400);
        Service service = scenario.service().onRecord(this::work).start();
        scenario.finish();

        cost.set(40);
        scenario.topic().send(3000);
        Wait.until("the warning", () -> !lines("has become slower").isEmpty());

        assertThat(lines("has become slower"))
                .singleElement()
                .asString()
                .startsWith("WARN")
                .containsPattern("from [0-9.]+ms to [4-9][0-9.]+ms")
                .containsPattern("backlog of \\d{4} will drain in \\d{3}");
        assertThat(service.metric("kafka_watchdog_backlog_drain_time_seconds")).isGreaterThan(80);
        assertThat(service.metric("kafka_watchdog_backlog_oldest_age_seconds")).isPositive();
        assertThat(service.health()).as("a backlog that drains is no alarm").isEqualTo("UP");
    }

    @Test
    void aConsumerThatMostlyWaitsNeverAsksForEndOffsets() {
        AtomicInteger requests = new AtomicInteger();
        cost.set(1);
        Service service = scenario.service()
                .watchdog("window", "8s")
                .decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
                    requests.addAndGet(method.getName().equals("endOffsets") ? 1 : 0);
                    return Calls.forward(client, method, args);
                }))
                .onRecord(this::work)
                .start();
        scenario.topic().send(2);
        scenario.finish();
        requests.set(0);

        for (int sent = 3; sent < 50; sent++) {
            scenario.topic().send(1);
            scenario.awaitHandled(sent);
            // The gap between two records is the load under test.
            Wait.sleep(100);
        }

        assertThat(requests).hasValue(0);
        Wait.until("no backlog", () -> service.metric("kafka_watchdog_backlog_records") == 0);
        cost.set(20);
        scenario.topic().send(300);
        Wait.until("a request once it is busy", () -> requests.get() > 0);
    }

    private void work(ConsumerRecord<String, String> record) {
        scenario.handle(record, cost.get());
    }

    /** Sends 100 records a second. */
    private void feedUntil(long start, BooleanSupplier done) {
        Wait.until("the end of the feed", () -> {
            int due = (int) Duration.ofNanos(System.nanoTime() - start).toMillis() / 10;
            scenario.topic().send(due - scenario.topic().sent().size());
            return done.getAsBoolean();
        });
    }

    private List<String> lines(String text) {
        return Logs.containing(scenario.group()).stream()
                .filter(line -> line.contains(text))
                .toList();
    }

    private static double number(String text, String name) {
        return Double.parseDouble(text.replaceAll(".* " + name + "=([0-9.]+).*", "$1"));
    }
}
