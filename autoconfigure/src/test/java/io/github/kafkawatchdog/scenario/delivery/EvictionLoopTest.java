package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The incident: 500 records a poll at 20 ms each, against an interval of 4 s. */
@SideBySide
class EvictionLoopTest extends Overload {

    @ParameterizedTest
    @EnumSource
    void aStockContainerIsEvictedRepeatsItsWorkAndSaysUp(Kind kind) {
        topic.send(RECORDS);
        Service service = kind.listen(service().stock(), this::work).start();

        assertStuck();
        assertThat(service.health()).isEqualTo("UP");
    }

    @ParameterizedTest
    @EnumSource
    void theWatchdogStopsTheLoop(Kind kind) {
        topic.send(600);

        assertProtected(kind.listen(service(), this::work).start());
        assertThat(scenario.committed()).isEqualTo(topic.endOffsets());
    }

    @Test
    void aRecordListenerMayTurnSlowWithoutWarning() {
        topic.send(2000);

        assertProtected(service()
                .onRecord(record -> scenario.handle(record, ledger.handled() < 1500 ? 0 : COST))
                .start());
    }

    @ParameterizedTest
    @EnumSource
    void observingLetsTheEvictionHappen(Kind kind) {
        topic.send(RECORDS);
        Service service =
                kind.listen(service().watchdog("mode", "observe"), this::work).start();

        assertStuck();
        assertThat(cuts(service)).isZero();
    }

    @Test
    void observingDeliversWholePollsHoweverSlow() {
        topic.sendTo(0, 700);
        List<Integer> sizes = new CopyOnWriteArrayList<>();
        service()
                .watchdog("mode", "observe")
                .onBatch(records -> {
                    sizes.add(records.size());
                    scenario.handleAll(records, 4);
                })
                .start();

        scenario.finish().assertClean();
        assertThat(sizes).containsExactly(500, 200);
    }

    private void assertStuck() {
        scenario.awaitHandled(RECORDS + 10);
        Findings findings = ledger.findings();
        assertThat(findings.evictions()).isNotEmpty();
        assertThat(findings.repeated()).hasSizeGreaterThanOrEqualTo(10);
        assertThat(scenario.committed()).isEmpty();
    }
}
