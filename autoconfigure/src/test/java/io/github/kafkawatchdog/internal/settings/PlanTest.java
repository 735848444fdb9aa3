package io.github.kafkawatchdog.internal.settings;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PlanTest {

    private static final ClientSettings CLIENT = ClientSettings.from(Map.of());

    private static SettingsBlock block(String workers, String rate, Duration outage) {
        return new SettingsBlock(
                null,
                null,
                null,
                null,
                null,
                null,
                null,
                WorkerCount.parse(workers),
                null,
                null,
                Rate.parse(rate),
                outage,
                null);
    }

    private static Plan plan(SettingsBlock block) {
        return Plan.of(block.resolve(CLIENT.interval(), new ArrayList<>()), CLIENT, Traits.LOOP, new ArrayList<>());
    }

    @Test
    void aRateOrAnOutageRunsOnTheWorkersEngineWithOneWorker() {
        assertThat(plan(block("1", "none", null)).hasWorkers()).isFalse();
        assertThat(plan(block("1", "none", Duration.ofMinutes(1))).hasWorkers()).isTrue();
        Plan limited = plan(block("1", "600/m", null));
        assertThat(limited.hasWorkers()).isTrue();
        assertThat(limited.why()).isEqualTo("1 worker, rate=600/m");
    }

    @Test
    void observingOrRefusedWorkersLeaveOneThread() {
        SettingsBlock all = block("auto", "200/s", Duration.ofMinutes(1));
        assertThat(plan(all).why()).isEqualTo("auto, up to 256 workers, rate=200/s, outage=60s");
        assertThat(plan(all.withObserve(true)).hasWorkers()).isFalse();
        assertThat(plan(all.withoutWorkers()).hasWorkers()).isFalse();
    }

    @Test
    void aRefusalNamesEachSettingThatDoesNotApply() {
        assertThat(plan(block("8", "200/s", Duration.ofMinutes(1))).settings().workersRefused("mode is observe"))
                .isEqualTo(
                        "workers=8, rate=200/s and outage=60s are refused, and the listener stays on one thread,"
                                + " gets records at any rate and leaves failures in an outage to its error handler: mode is observe.");
        assertThat(plan(block("1", "200/s", null)).settings().workersRefused("mode is observe"))
                .isEqualTo("rate=200/s is refused, and the listener gets records at any rate: mode is observe.");
    }
}
