package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.actuator;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.liveness;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@SideBySide
class HealthTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @AutoClose
    final Hang hang = new Hang();

    @Test
    void oneSixSecondCallGoesThroughDegradedAndDownAndBack() {
        AtomicBoolean first = new AtomicBoolean(true);
        Service service = scenario.service()
                .web()
                .property("management.endpoint.health.group.live.include", "kafkaWatchdogLiveness")
                .onRecord(record -> scenario.handle(record, first.getAndSet(false) ? 6000 : 0))
                .start();
        awaitStable(service, 1);
        List<String> seen = new ArrayList<>(List.of(status(service, "health")));
        Map<String, String> meanwhile = new HashMap<>();

        scenario.topic().send(1);
        Wait.until("health to come back", () -> {
            String status = status(service, "health");
            if (!status.equals(seen.get(seen.size() - 1))) {
                seen.add(status);
                meanwhile.putIfAbsent(status, "members=" + scenario.members() + " " + status(service, "health/live"));
            }
            return seen.size() > 1 && status.equals("200 UP");
        });

        // The P99 remembers the call for one window after it has ended.
        assertThat(seen).containsExactly("200 UP", "200 DEGRADED", "503 DOWN", "200 DEGRADED", "200 UP");
        assertThat(meanwhile.get("200 DEGRADED")).isEqualTo("members=1 200 UP");
        // A restart does not cure a call that is only slow, so the liveness group stays up.
        assertThat(meanwhile.get("503 DOWN")).endsWith("200 UP");
        scenario.finish().assertSafe();
    }

    @ParameterizedTest
    @CsvSource({"worst-status, DEGRADED, DEGRADED", "worst-status, UP, UP", "mode, observe, DEGRADED"})
    void worstStatusCapsHealthButNotTheWarning(String key, String value, String worst) {
        Service service = scenario.service()
                .watchdog(key, value)
                .onRecord(record -> hang.here())
                .start();
        scenario.topic().send(1);

        awaitEvent(service, Departure.class);

        assertThat(report(service).findings()).extracting(Finding::problem).contains(Problem.PAST_LIMIT);
        assertThat(service.health()).isEqualTo(worst);
        assertThat(liveness(service)).isEqualTo("UP");
        assertThat(service.events(Warning.class)).hasSize(1);
        hang.release();
    }

    @Test
    void aListenerFedFasterThanItWorksIsDegradedUntilItsBacklogFalls() {
        scenario.topic().send(300);
        Service service = scenario.service()
                .consumer("max.poll.records", 150)
                .watchdog("window", "4s")
                .onRecord(record -> scenario.handle(record, 20))
                .start();

        long start = System.nanoTime();
        Wait.until("a warning, at 100 records a second", () -> {
            int due = 300 + (int) Duration.ofNanos(System.nanoTime() - start).toMillis() / 10;
            scenario.topic().send(due - scenario.topic().sent().size());
            return !service.events(Warning.class).isEmpty();
        });

        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(service.metric("kafka_watchdog_problem", "problem=falling-behind"))
                .isOne();
        Warning warning = service.events(Warning.class).get(0);
        assertThat(warning.problem()).isEqualTo(Problem.FALLING_BEHIND);
        assertThat(number(warning, "record-cost")).isGreaterThanOrEqualTo(20);
        assertThat(number(warning, "out")).isPositive().isLessThan(number(warning, "in"));
        awaitEvent(service, Recovery.class);
        assertThat(service.health()).isEqualTo("UP");
        assertThat(service.events(Departure.class)).isEmpty();
    }

    private static double number(Warning warning, String name) {
        return Double.parseDouble(warning.detail().replaceAll(".* " + name + "=([0-9.]+).*", "$1"));
    }

    private static String status(Service service, String path) {
        HttpResponse<String> response = actuator(service, path);
        return response.statusCode() + " " + response.body().replaceAll(".*\"status\":\"(\\w+)\".*", "$1");
    }
}
