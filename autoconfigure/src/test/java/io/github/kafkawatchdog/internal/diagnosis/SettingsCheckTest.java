package io.github.kafkawatchdog.internal.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.Traits;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class SettingsCheckTest {

    private static final long MILLI = 1_000_000;

    @Test
    void theDefaultsFit() {
        assertThat(SettingsCheck.atStart(plan(Map.of(), null))).isEmpty();
    }

    @Test
    void aHeartbeatMayBeAThirdOfTheSessionAndNoMore() {
        assertThat(SettingsCheck.atStart(plan(Map.of("heartbeat.interval.ms", 15_000), null)))
                .isEmpty();
        assertThat(SettingsCheck.atStart(plan(Map.of("heartbeat.interval.ms", 15_001), null)))
                .singleElement()
                .asString()
                .contains("to 15000 or less");
    }

    @Test
    void aTransactionMustOutlastTheBudget() {
        assertThat(SettingsCheck.atStart(plan(Map.of(), Duration.ofSeconds(120))))
                .isEmpty();
        assertThat(SettingsCheck.atStart(plan(Map.of(), Duration.ofSeconds(60))))
                .singleElement()
                .asString()
                .contains("transaction.timeout.ms=60000 is shorter than budget=120s");
    }

    @Test
    void aFullPollOverHalfTheIntervalGetsTheSizeThatFits() {
        Plan plan = plan(Map.of("max.poll.records", 2000), null);

        assertThat(SettingsCheck.onCost("orders", plan, 75 * MILLI, 0)).isNull();
        assertThat(SettingsCheck.onCost("orders", plan, 150 * MILLI, 0))
                .contains("takes 300s", "max.poll.records to 1000 ");
        assertThat(SettingsCheck.onCost("orders", plan, 150 * MILLI, 30_000 * MILLI))
                .contains("max.poll.records to 800 ");
        assertThat(SettingsCheck.onCost("orders", plan, MILLI, 200_000 * MILLI))
                .as("no size would fit")
                .isNull();
    }

    @Test
    void theCostOfARecordIsNeverThatOfAColdJvmsFirstCalls() {
        PollSizeCheck check = new PollSizeCheck(Duration.ofSeconds(4));

        assertThat(check.batchEnded(10, 3000 * MILLI, 0, true)).isZero();
        assertThat(check.batchEnded(1, 40 * MILLI, 0, true)).isZero();
        assertThat(check.batchEnded(150, 300 * MILLI, 0, false)).isZero();
        assertThat(check.batchEnded(150, 300 * MILLI, 0, true)).isEqualTo(2 * MILLI);
    }

    @ParameterizedTest
    @EnumSource
    void theAdviceForAPollTimeoutNeverMentionsTheSession(Phase phase) {
        assertThat(new Advice(plan(Map.of(), null))
                        .on(
                                Cause.POLL_TIMEOUT,
                                phase,
                                new ConsumerSnapshot.Group(true, Set.of("orders"), Set.of()),
                                null))
                .isNotBlank()
                .doesNotContainIgnoringCase("session");
    }

    private static Plan plan(Map<String, Object> config, Duration transaction) {
        ClientSettings client = ClientSettings.from(config);
        List<String> warnings = new ArrayList<>();
        return Plan.of(
                SettingsBlock.NONE.resolve(client.interval(), warnings),
                client,
                new Traits(true, false, null, false, null, transaction),
                warnings);
    }
}
