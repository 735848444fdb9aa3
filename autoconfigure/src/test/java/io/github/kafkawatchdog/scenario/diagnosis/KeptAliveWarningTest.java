package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A batch that is kept alive with no setting is still warned of against the interval. */
@SideBySide
class KeptAliveWarningTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @Test
    void saysUntilWhenWhileItWorksAndWhyItLeftOnceItStops() {
        try (Hang hang = new Hang()) {
            AtomicBoolean working = new AtomicBoolean(true);
            scenario.topic().send(1);
            Service service = scenario.service()
                    .onBatch(records -> {
                        while (working.get()) {
                            Wait.sleep(20);
                        }
                        hang.here();
                    })
                    .start();

            Warning warning = awaitWarning(service, Problem.SLOW_GAP);
            Wait.until("two intervals", () -> {
                assertThat(service.health()).isEqualTo("DEGRADED");
                assertThat(service.metric("kafka_watchdog_poll_gap_ratio"))
                        .isGreaterThanOrEqualTo(0.6)
                        .isLessThan(1);
                assertThat(service.metric("kafka_watchdog_poll_gap_limit_seconds"))
                        .isEqualTo(4);
                return report(service).gap().current().toSeconds() >= 8;
            });
            working.set(false);
            Departure departure = awaitEvent(service, Departure.class);

            assertThat(warning.detail())
                    .contains("of the 4s allowed (max.poll.interval.ms)", "warn-at=2.4s")
                    .containsPattern("kept alive while its thread keeps working, for 4[01][0-9.]*s more at most");
            assertThat(warning.advice()).contains("Budget.within", "workers", "max.poll.records", "keep-alive");
            assertThat(report(service).settings()).containsEntry("keep-alive", "automatic");
            assertThat(departure.cause()).isEqualTo(Cause.POLL_TIMEOUT);
            assertThat(departure.evidence()).contains("its thread had shown no work");
            assertThat(service.health()).isEqualTo("DOWN");
        }
    }
}
