package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.actuator;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What waits, what is in a call, and for how long, with and without workers. */
@SideBySide
class BacklogReportTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @AutoClose
    final Hang hang = new Hang();

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void recordsBehindALongCallAreCountedAgedAndPastMaxDelay(int workers) {
        scenario.topic().send(1200);
        Service service = scenario.service()
                .web()
                .consumer("max.poll.interval.ms", 300_000)
                .watchdog("workers", workers)
                .watchdog("max-delay", "2s")
                .onRecord(record -> {
                    if (record.offset() == 0) {
                        hang.here();
                    }
                    scenario.handle(record, 0);
                })
                .start();
        hang.awaitEntered();

        Warning warning = awaitWarning(service, Problem.DELAYED);
        Wait.until(
                "the call to age",
                () -> report(service).work().calls().inFlight().get(0).age().toSeconds() >= 1);

        assertThat(warning.detail()).contains("past the 2s allowed (max-delay)");
        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(service.metric("kafka_watchdog_backlog_records")).isEqualTo(1200);
        assertThat(service.metric("kafka_watchdog_backlog_oldest_age_seconds")).isGreaterThan(2);
        String shown = actuator(service, "kafkawatchdog/orders").body();
        assertThat(JsonPath.<String>read(shown, "summary")).contains("Backlog: 1200 records");
        assertThat(JsonPath.<List<String>>read(shown, "consumers[0].calls[*].record"))
                .containsExactly(scenario.topic().partition(0) + "@0");
        assertThat(JsonPath.<String>read(shown, "consumers[0].dispatch")).isEqualTo(workers > 1 ? "workers" : "cut");

        hang.release();
        scenario.finish().assertClean();
        awaitEvent(service, Recovery.class);
        assertThat(service.events(Warning.class)).containsExactly(warning);
    }
}
