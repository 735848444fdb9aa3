package io.github.kafkawatchdog.scenario.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.scenario.soak.Judge.Check;
import io.github.kafkawatchdog.scenario.soak.Script.Action;
import io.github.kafkawatchdog.scenario.soak.Script.Step;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The soak sees real faults on a real broker. {@link JudgeTest} has the edges of each excuse. */
@SideBySide
class FaultySoakTest {

    @Test
    void withoutTheWatchdogItFindsEvictionsRepeatsAndOverlap() {
        Script script =
                new Script(1, Protocol.EAGER, Style.BATCH, 1, false, false, 0, List.of(new Step(Action.JOIN, 0, 9000)));

        try (Chaos chaos = new Chaos(script, ServiceBuilder::stock)) {
            Outcome outcome = chaos.play();

            assertThat(outcome.verdict().faults())
                    .as(outcome::timeline)
                    .extracting(Judge.Fault::check)
                    .contains(Check.EVICTION, Check.REPEAT, Check.OVERLAP);
            assertThat(outcome.failures()).isNotEmpty();
        }
    }

    @Test
    void withoutTheOutageSettingItFindsRecordsGivenUp() {
        Script script = new Script(
                1,
                Protocol.EAGER,
                Style.RECORD,
                Script.WORKERS,
                false,
                false,
                0,
                List.of(new Step(Action.OUTAGE, 0, 4000)));
        try (Chaos chaos = new Chaos(script, service -> service.watchdog("outage", null))) {
            assertThat(chaos.play().failures()).singleElement().asString().startsWith("GIVEN_UP");
        }
    }

    @Test
    void inACalmScriptItFindsAnAlarm() {
        Script script = new Script(
                1, Protocol.EAGER, Style.RECORD, 1, false, false, 0, List.of(new Step(Action.BURST, 0, 4000)));

        try (Chaos chaos =
                new Chaos(script, service -> service.watchdog("budget", "1%").watchdog("warn-at", "1%"))) {
            assertThat(chaos.play().failures()).singleElement().asString().startsWith("FALSE_ALARM");
        }
    }
}
