package io.github.kafkawatchdog.sample.replay;

import static io.github.kafkawatchdog.sample.SampleTest.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.sample.SampleTest;
import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.beans.factory.annotation.Autowired;

@SampleTest
class ReplayTest {

    private static final Duration AMPLE = Duration.ofSeconds(60);

    @Autowired
    Replay replay;

    @Test
    void observedIsEvictedAndRepeatsItsWork() throws InterruptedException {
        Outcome outcome = replay.play(Run.OBSERVED, Duration.ofSeconds(6), System.out);

        assertThat(outcome.evictions()).isPositive();
        assertThat(outcome.repeated()).isPositive();
        assertThat(outcome.lost()).isZero();
        assertThat(outcome.health()).startsWith(".").contains("!");
        assertThat(outcome.row()).startsWith("observed").contains("not in 6 s");
    }

    @ParameterizedTest
    @EnumSource(names = {"PROTECTED", "WORKERS"})
    void eachOrderIsHandledOnce(Run run) throws InterruptedException {
        Outcome outcome = replay.play(run, AMPLE, System.out);

        assertThat(outcome.finished()).isTrue();
        assertThat(outcome.handled()).isEqualTo(ORDERS);
        assertNoEvictionRepeatOrLoss(outcome);
        assertThat(outcome.health()).matches("\\.+");
    }

    @Test
    void stagedRepeatsNoMoreThanTheCallsThatAKillCutShort() throws InterruptedException {
        Outcome outcome = replay.play(Run.STAGED_KILL, AMPLE, System.out);

        assertThat(outcome.finished()).isTrue();
        assertThat(outcome.handled()).isEqualTo(ORDERS);
        assertThat(outcome.repeated()).isLessThanOrEqualTo(StagingWorkers.COUNT);
        assertThat(outcome.evictions()).isZero();
    }

    @Test
    void protectedFallsBehindADownstreamThatStaysSlow() throws InterruptedException {
        Outcome outcome = replay.play(Run.PROTECTED_SLOW, Duration.ofSeconds(4), System.out);

        assertThat(outcome.backlog()).isGreaterThan(ORDERS);
        assertNoEvictionRepeatOrLoss(outcome);
    }

    @Test
    void workersClearThatBacklog() throws InterruptedException {
        Outcome outcome = replay.play(Run.WORKERS_SLOW, AMPLE, System.out);

        assertThat(outcome.finished()).isTrue();
        assertThat(outcome.committed()).isGreaterThan(ORDERS).isEqualTo(outcome.handled());
        assertNoEvictionRepeatOrLoss(outcome);
    }

    @Test
    void observedDeadLettersGoodOrdersInAnOutage() throws InterruptedException {
        Outcome outcome = replay.play(Run.OBSERVED_OUTAGE, Duration.ofSeconds(10), System.out);

        assertThat(outcome.deadLetters()).isPositive();
        assertThat(outcome.lost()).isZero();
    }

    @Test
    void autoWaitsOutTheOutageAndHandlesEveryOrder() throws InterruptedException {
        Outcome outcome = replay.play(Run.AUTO_OUTAGE, AMPLE, System.out);

        assertThat(outcome.finished()).isTrue();
        assertThat(outcome.deadLetters()).isZero();
        assertThat(outcome.committed()).isPositive().isEqualTo(outcome.handled());
        assertThat(outcome.health()).startsWith(".").contains("!");
        assertNoEvictionRepeatOrLoss(outcome);
    }

    @Test
    void eachSecondOfHealthShowsItsWorstStatus() {
        HealthStrip strip = new HealthStrip();
        strip.add(Duration.ofMillis(100), "UP");
        strip.add(Duration.ofMillis(1100), "DEGRADED");
        strip.add(Duration.ofMillis(1200), "UP");
        strip.add(Duration.ofMillis(2100), "DEGRADED");
        strip.add(Duration.ofMillis(2200), "DOWN");

        assertThat(strip).hasToString(".!X");
    }

    private static void assertNoEvictionRepeatOrLoss(Outcome outcome) {
        assertThat(List.of(outcome.evictions(), outcome.repeated(), outcome.lost()))
                .containsOnly(0L);
    }
}
