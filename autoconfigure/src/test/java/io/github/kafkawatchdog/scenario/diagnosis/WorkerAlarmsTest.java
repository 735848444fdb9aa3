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
import java.time.Duration;
import java.util.function.IntFunction;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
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
    void tooFewWorkersAreToldHowManyWouldKeepUp() {
        Service service = workers(2)
                .watchdog("window", "4s")
                .onRecord(record -> scenario.handle(record, 80))
                .start();

        Warning warning = feedUntilAWarning(awaitStable(service, 1), number -> "key-" + number);

        // 100 records a second at 80 ms keep 8 busy.
        int advised = Integer.parseInt(warning.advice().replaceAll(".*workers=(\\d+).*", "$1"));
        assertThat(advised).isBetween(8, 16);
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
