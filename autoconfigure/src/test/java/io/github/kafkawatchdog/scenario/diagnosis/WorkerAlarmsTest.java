package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitHealth;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.liveness;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.net.ConnectException;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Workers keep the consumer polling whatever the listener does. The alarms must not go quiet with it. */
@SideBySide
class WorkerAlarmsTest {

    private static final String SECRET = "card-4111";

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @AutoClose
    final Hang hang = new Hang();

    @Test
    void aSlowCallIsNamedWithItsRecordWorkerAndStack() {
        scenario.topic().sendKeyed(100, number -> "key-" + number % 10);
        Service service = workers(4)
                .onRecord(record -> {
                    if (record.offset() == 7) {
                        hang.here();
                    }
                    scenario.handle(record, 0);
                })
                .start();

        Warning warning = awaitWarning(service, Problem.SLOW_GAP);
        awaitHealth(service, "DOWN");

        assertThat(warning.inHand().offset()).isEqualTo(7);
        assertThat(warning.detail())
                .containsPattern(
                        "worker [1-4] in one call, on " + scenario.topic().name() + "-0@7");
        assertThat(warning.stack()).anyMatch(line -> line.contains("Hang.here"));
        assertThat(liveness(service)).isEqualTo("UP");
        assertThat(service.metric("kafka_watchdog_poll_gap_ratio")).isGreaterThanOrEqualTo(1);
        assertThat(service.metric("kafka_watchdog_workers_limit")).isEqualTo(4);
        assertThat(service.metric("kafka_watchdog_workers_busy")).isOne();
        assertThat(service.metric("kafka_watchdog_workers_waiting_records")).isEqualTo(9);
        assertThat(service.metric("kafka_watchdog_workers_commit_trail_records"))
                .isEqualTo(83);
        assertThat(service.metric("kafka_watchdog_workers_blocked_partitions")).isZero();

        hang.release();
        awaitEvent(service, Recovery.class);
        assertThat(service.events(Warning.class)).containsExactly(warning);
        assertThat(service.events(Departure.class)).isEmpty();
    }

    @Test
    void aRecordThatIsRetriedForEverIsAStall() {
        scenario.topic().sendKeyed(20, number -> "key-" + number);
        Service service = workers(4)
                .container(it -> it.setCommonErrorHandler(
                        new DefaultErrorHandler(new FixedBackOff(100, FixedBackOff.UNLIMITED_ATTEMPTS))))
                .onRecord(record -> {
                    if (record.offset() == 3) {
                        throw new IllegalStateException("downstream is away");
                    }
                })
                .start();

        Warning warning = awaitWarning(service, Problem.STALLED);

        assertThat(warning.detail()).contains("has retried " + scenario.topic().name() + "-0@3");
        assertThat(service.events(Warning.class)).containsExactly(warning);
    }

    @Test
    void tooFewWorkersAreAdvisedAuto() {
        Service service = workers(2)
                .watchdog("window", "4s")
                .onRecord(record -> scenario.handle(record, 80))
                .start();

        Warning warning = feedUntilAWarning(awaitStable(service, 1), number -> "key-" + number);

        assertThat(warning.advice()).contains("All 2 workers are busy", "workers=auto");
        assertThat(warning.detail()).doesNotContain("One key");
    }

    @Test
    void aHotKeyIsNamedByItsPartitionAndShareAndNeverByItsContent() {
        Service service = workers(8)
                .watchdog("window", "4s")
                .onRecord(record -> scenario.handle(record, 30))
                .start();

        Warning warning =
                feedUntilAWarning(awaitStable(service, 1), number -> number % 5 == 0 ? "key-" + number : SECRET);

        assertThat(warning.detail())
                .containsPattern("One key has [78]\\d% of the records of "
                        + scenario.topic().partition(0));
        assertThat(warning.advice()).contains("would not help").doesNotContain("workers=");
        assertThat(Logs.containing(SECRET)).isEmpty();
    }

    @Test
    void aKeyThatFillsItsPartitionShowsAsBlockingIt() {
        scenario.topic().sendKeyed(32_000, number -> SECRET);
        Service service = workers(4).onRecord(record -> hang.here()).start();

        hang.awaitEntered();

        Wait.until("the meter", () -> service.metric("kafka_watchdog_workers_blocked_partitions") == 1);
        hang.release();
        Wait.until("the meter to clear", () -> service.metric("kafka_watchdog_workers_blocked_partitions") == 0);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void anOutageIsOneWarningAndOneRecoveryHoweverLongItLasts(int count) {
        AtomicBoolean away = new AtomicBoolean(true);
        Service service = awaitStable(
                workers(count)
                        .watchdog("outage", "5m")
                        .watchdog("window", "2s")
                        .onRecord(record -> {
                            if (away.get()) {
                                throw new IllegalStateException(SECRET, new ConnectException());
                            }
                            scenario.handle(record, 0);
                        })
                        .start(),
                1);
        scenario.topic().sendKeyed(200, number -> "key-" + number);

        Warning warning = awaitWarning(service, Problem.OUTAGE);
        Wait.until("three windows of a growing backlog", () -> {
            scenario.topic().sendKeyed(2, number -> "key-" + number);
            return Duration.between(warning.at(), Instant.now()).toSeconds() >= 6;
        });
        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(service.metric("kafka_watchdog_problem", "problem=outage")).isOne();
        assertThat(service.metric("kafka_watchdog_backlog_records")).isGreaterThan(200);
        away.set(false);

        assertThat(scenario.finish().lost()).isEmpty();
        assertThat(awaitEvent(service, Recovery.class).problem()).isEqualTo(Problem.OUTAGE);
        assertThat(service.events(Warning.class)).containsExactly(warning);
        assertThat(warning.detail())
                .containsPattern("last with java\\.\\S+Exception")
                .contains("None is given up")
                .doesNotContain(SECRET);
        assertThat(service.metric("kafka_watchdog_given_up_records_total")).isZero();
    }

    @Test
    void aRebalanceNamesTheCallThatItWaitsFor() {
        scenario.topic().send(1);
        workers(4)
                .consumer("max.poll.interval.ms", 12_000)
                .onRecord(record -> hang.here())
                .start();
        hang.awaitEntered();

        workers(4)
                .consumer("max.poll.interval.ms", 12_000)
                .onRecord(record -> {})
                .start();

        Wait.until(
                "the warning",
                () -> Logs.containing(scenario.group()).stream()
                        .anyMatch(line -> line.contains("A rebalance has waited")
                                && line.contains("call on " + scenario.topic().partition(0) + "@0")));
        hang.release();
    }

    @Test
    void anErrorLeavesTheGaugesOfADeadConsumerAtZero() {
        scenario.topic().send(100);
        Service service = workers(4)
                .onRecord(record -> {
                    hang.here();
                    throw new OutOfMemoryError("thrown by the test");
                })
                .start();
        hang.awaitEntered();
        Wait.until("records to wait", () -> service.metric("kafka_watchdog_workers_waiting_records") > 0);

        hang.release();
        awaitWarning(service, Problem.DEAD);

        assertThat(service.metric("kafka_watchdog_workers_waiting_records")).isZero();
        assertThat(service.metric("kafka_watchdog_workers_busy")).isZero();
        assertThat(service.metric("kafka_watchdog_workers_limit")).isZero();
    }

    private ServiceBuilder workers(int count) {
        return scenario.service().watchdog("workers", count);
    }

    /** Sends 100 records a second. */
    private Warning feedUntilAWarning(Service service, IntFunction<String> keys) {
        long start = System.nanoTime();
        Wait.until("a warning", () -> {
            int due = (int) Duration.ofNanos(System.nanoTime() - start).toMillis() / 10;
            scenario.topic().sendKeyed(due - scenario.topic().sent().size(), keys);
            return !service.events(Warning.class).isEmpty();
        });
        return awaitWarning(service, Problem.FALLING_BEHIND);
    }
}
