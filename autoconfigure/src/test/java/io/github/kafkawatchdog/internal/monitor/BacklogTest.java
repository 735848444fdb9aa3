package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.LongToDoubleFunction;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A simulated consumer that polls five times a second and handles 50 records a second, with a window of 8 s. */
class BacklogTest {

    private static final long SECOND = 1_000_000_000;
    private static final long STEP = SECOND / 5;
    private static final Duration WINDOW = Duration.ofSeconds(8);
    private static final Set<TopicPartition> ORDERS = Set.of(new TopicPartition("orders", 0));

    private final Backlog backlog = new Backlog(WINDOW);
    private final BacklogSampling sampling = new BacklogSampling(backlog, WINDOW, 0);

    /** The seconds at which the alarm came and went. */
    private final List<Double> changes = new ArrayList<>();

    private Set<TopicPartition> partitions = ORDERS;
    private final double speed = 50;
    private double arrived;
    private double handled;
    private long now;
    private int requests;
    private long requestTakes;
    private boolean brokerAnswers = true;

    @Test
    void aFeedOfTwiceItsSpeedIsFallingBehindWithinTwoWindowsAndStaysSoWithFreshNumbers() {
        run(120, steady(100));

        assertThat(changes).singleElement().satisfies(at -> assertThat(at).isBetween(8.0, 16.0));
        assertThat(backlog.fallingBehind().to()).isBetween(5900L, 6000L);
        assertThat(backlog.fallingBehind().in()).isEqualTo(100);
        assertThat(backlog.fallingBehind().out()).isEqualTo(50);
        assertThat(backlog.fallingBehind().timeToDrain()).isNull();
        assertThat(backlog.oldestWait()).isBetween(50 * SECOND, 60 * SECOND);
    }

    @Test
    void theAlarmEndsSoonAfterTheBacklogBeginsToDrainAndTheFiguresStay() {
        run(40, steady(100));
        run(30, steady(0));

        assertThat(changes).hasSize(2).last().satisfies(at -> assertThat(at).isBetween(42.0, 43.0));
        assertThat(backlog.recent().timeToDrain()).isBetween(Duration.ofSeconds(10), Duration.ofSeconds(11));
        assertThat(backlog.oldestWait()).isGreaterThan(30 * SECOND);
        run(20, steady(0));
        assertThat(changes).hasSize(2);
    }

    @Test
    void aBurstThatArrivesAsTheLastOneDrainsIsNoAlarmThoughNoSampleSawTheLowPoint() {
        backlog.sampled(new Backlog.Sample(0, 30, 0), ORDERS, 0);
        for (int second = 2; second <= 12; second += 2) {
            backlog.sampled(new Backlog.Sample(second * SECOND, 720, second * 50), ORDERS, 0);
        }

        backlog.sampled(new Backlog.Sample(14 * SECOND, 1420, 700), ORDERS, 0);

        assertThat(backlog.fallingBehind()).isNull();
    }

    @Test
    void aSlowDrainEndsTheAlarmOnce() {
        run(40, steady(100));
        run(300, steady(45));

        assertThat(changes).hasSize(2).last().satisfies(at -> assertThat(at).isBetween(50.0, 52.0));
    }

    @Test
    void aBacklogThatOnlyStopsGrowingIsStillAnAlarm() {
        run(40, steady(100));
        run(300, steady(50));

        assertThat(changes).hasSize(1);
    }

    @Test
    void growthAfterAPartialDrainIsANewAlarm() {
        run(40, steady(100));
        run(20, steady(0));
        run(60, steady(60));

        assertThat(changes).hasSize(3).last().satisfies(at -> assertThat(at).isBetween(64.0, 72.0));
    }

    @ParameterizedTest
    @CsvSource({"700, 15.5", "700, 14.2", "3000, 61", "200, 4.2", "40, 1"})
    void burstsThatEachDrainInTimeAreQuiet(int size, double every) {
        run(600, bursts(size, every));

        assertThat(changes).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"1000, 15.5", "700, 5", "3000, 40"})
    void burstsThatComeFasterThanTheyDrainAreOneAlarm(int size, double every) {
        run(600, bursts(size, every));

        assertThat(changes).singleElement().satisfies(at -> assertThat(at).isLessThan(5 * every));
    }

    @Test
    void aLargeBacklogThatDrainsIsQuietThoughItArrivedOverSeveralSamples() {
        run(3, steady(5000));
        run(300, steady(20));

        assertThat(changes).isEmpty();
        assertThat(backlog.recent().timeToDrain()).isCloseTo(Duration.ofSeconds(195), Duration.ofSeconds(3));
    }

    @Test
    void growthOfTwoPercentIsFoundInTheEnd() {
        run(600, steady(51));

        assertThat(changes).singleElement().satisfies(at -> assertThat(at).isBetween(100.0, 200.0));
    }

    @Test
    void randomArrivalsAtNineTenthsOfItsSpeedAreQuiet() {
        Random random = new Random(13);
        run(3600, step -> random.nextInt(19));

        assertThat(changes).isEmpty();
    }

    @Test
    void whatArrivesDuringOneLongCallIsNoBacklog() {
        for (long call = 1; call < 20; call++) {
            backlog.sampled(new Backlog.Sample(call * 5 * SECOND, call * 260, (call - 1) * 250), ORDERS, 5 * SECOND);
            assertThat(backlog.fallingBehind()).isNull();
        }
    }

    @Test
    void aRebalanceNeitherEndsTheAlarmNorRaisesOne() {
        run(20, steady(40));
        partitions = Set.of(new TopicPartition("orders", 1));
        arrived += 5000;
        run(60, steady(40));
        assertThat(changes).isEmpty();

        run(20, steady(100));
        partitions = ORDERS;
        run(20, steady(100));
        assertThat(changes).hasSize(1);
    }

    @Test
    void aBacklogThatHasBeenUnknownForAWindowIsNoAlarm() {
        run(20, steady(100));
        brokerAnswers = false;
        run(10, steady(100));

        assertThat(changes).hasSize(2).last().satisfies(at -> assertThat(at).isBetween(27.0, 29.0));
        assertThat(backlog.waiting()).isNull();
    }

    @Test
    void aConsumerThatWaitsForRecordsIsNeverSampled() {
        run(600, steady(35));

        assertThat(requests).isZero();
    }

    @Test
    void aConsumerThatWaitsInPollIsSampledOnceItsRecordsGrowOlder() {
        sampling.recordAge(3600 * SECOND);
        sampling.waited(SECOND);
        assertThat(sampling.isDue(SECOND, () -> false)).isFalse();

        sampling.recordAge(3602 * SECOND);
        sampling.waited(SECOND);
        assertThat(sampling.isDue(2 * SECOND, () -> false)).isTrue();
    }

    @Test
    void slowRequestsComeLessOften() {
        requestTakes = SECOND / 2;
        run(80, steady(45));

        assertThat(requests).isEqualTo(40);
    }

    private static LongToDoubleFunction steady(double rate) {
        return step -> rate / 5;
    }

    private static LongToDoubleFunction bursts(int size, double every) {
        return step -> size * (Math.floor(step / 5.0 / every) - Math.floor((step - 1) / 5.0 / every));
    }

    private void run(int seconds, LongToDoubleFunction arrivals) {
        for (int step = 0; step < seconds * 5; step++) {
            arrived += arrivals.applyAsDouble(step);
            double records = Math.min(speed / 5, arrived - handled);
            long work = (long) (records / speed * SECOND);
            handled += records;
            now += STEP;
            sampling.worked(work);
            sampling.waited(STEP - work);
            if (sampling.isDue(now, () -> false)) {
                request();
            }
            if ((backlog.fallingBehind() != null) != (changes.size() % 2 == 1)) {
                changes.add(now / 1e9);
            }
        }
    }

    private void request() {
        requests++;
        if (brokerAnswers) {
            sampling.sampled(new Backlog.Sample(now, (long) arrived, (long) handled), partitions, requestTakes);
        } else {
            sampling.unanswered(now, requestTakes);
        }
    }
}
