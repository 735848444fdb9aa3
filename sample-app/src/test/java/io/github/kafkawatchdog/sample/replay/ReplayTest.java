package io.github.kafkawatchdog.sample.replay;

import static io.github.kafkawatchdog.sample.SampleTest.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.sample.SampleTest;
import io.github.kafkawatchdog.sample.cluster.OrderTopic.Partition;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.annotation.Autowired;

@SampleTest
class ReplayTest {

    private static final Duration AMPLE = Duration.ofSeconds(60);

    @Autowired
    Replay replay;

    @Test
    void observedIsEvictedAndRepeatsItsWork() throws InterruptedException {
        Outcome outcome = replay.play(Run.OBSERVED, Duration.ofSeconds(6), System.out);

        assertThat(outcome.count().evictions()).isPositive();
        assertThat(outcome.count().repeated()).isPositive();
        assertThat(outcome.lost()).isZero();
        assertThat(outcome.health()).startsWith(".").contains("!");
        assertThat(outcome.row()).startsWith("observed").contains("not in 6 s");
    }

    @Test
    void protectedHandlesEachOrderOnce() throws InterruptedException {
        Outcome outcome = replay.play(Run.PROTECTED, AMPLE, System.out);

        assertThat(outcome.finished()).isTrue();
        assertThat(outcome.count()).isEqualTo(new ChargeLog.Count(ORDERS, 0, 0));
        assertThat(outcome.health()).matches("\\.+");
    }

    @Test
    void stagedRepeatsNoMoreThanTheCallsThatAKillCutShort() throws InterruptedException {
        Outcome outcome = replay.play(Run.KILLED, AMPLE, System.out);

        assertThat(outcome.finished()).isTrue();
        assertThat(outcome.count().handled()).isEqualTo(ORDERS);
        assertThat(outcome.count().repeated()).isLessThanOrEqualTo(StagingWorkers.COUNT);
        assertThat(outcome.count().evictions()).isZero();
    }

    @Test
    void aCommittedOrderThatIsNeitherHandledNorStagedIsLost() {
        ChargeLog charges = new ChargeLog();
        charges.handled(1);
        List<Partition> committedOrders1And7And13 = List.of(new Partition(1, null, 3, 10));

        assertThat(Replay.lost(committedOrders1And7And13, charges, Set.of(7))).isEqualTo(1);
    }

    @Test
    void eachSecondOfHealthShowsItsWorstStatus() {
        HealthStrip strip = new HealthStrip();
        strip.saw(Duration.ofMillis(100), "UP");
        strip.saw(Duration.ofMillis(1100), "DEGRADED");
        strip.saw(Duration.ofMillis(1200), "UP");
        strip.saw(Duration.ofMillis(2100), "DEGRADED");
        strip.saw(Duration.ofMillis(2200), "DOWN");

        assertThat(strip).hasToString(".!X");
    }
}
