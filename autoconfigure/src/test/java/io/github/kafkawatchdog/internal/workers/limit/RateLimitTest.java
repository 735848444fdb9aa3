package io.github.kafkawatchdog.internal.workers.limit;

import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MILLIS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.settings.Rate;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RateLimitTest {

    private static final int PARTITIONS = 12;

    private final Simulation simulation = new Simulation(Long.getLong("seed", 1));
    private final List<Long> begun = new ArrayList<>();
    private boolean workWaits = true;

    /** Takes records as the rate allows, and wakes up to 5 ms late for the next. */
    private void consume(RateLimit limit, boolean batches) {
        long now = simulation.now();
        int size = batches ? limit.batchSize() : 1;
        while (workWaits && limit.available(now) >= size) {
            limit.take(size, now);
            for (int i = 0; i < size; i++) {
                begun.add(now);
            }
        }
        long wait = Math.min(20 * MILLIS, limit.nextAvailableAt(size, now) - now);
        simulation.after(wait + simulation.random.nextLong(5 * MILLIS), () -> consume(limit, batches));
    }

    private RateLimit alone(String rate) {
        RateLimit limit = new RateLimit(Rate.parse(rate));
        limit.share(PARTITIONS, PARTITIONS, simulation.now());
        return limit;
    }

    private int mostInASecond() {
        int most = 0;
        int first = 0;
        for (int last = 0; last < begun.size(); last++) {
            while (begun.get(last) - begun.get(first) > SECONDS) {
                first++;
            }
            most = Math.max(most, last - first + 1);
        }
        return most;
    }

    private int begunIn(long duration) {
        int before = begun.size();
        simulation.run(duration);
        return begun.size() - before;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aGroupKeepsToItsRateWhileMembersJoinLeaveAndFallIdle(boolean batches) {
        List<RateLimit> group = new ArrayList<>();
        for (int i = 0; i < 4; i++) {
            group.add(new RateLimit(Rate.parse("100/s")));
            consume(group.get(i), batches);
        }
        for (int rebalance = 0; rebalance < 100; rebalance++) {
            int members = simulation.random.nextInt(1, 5);
            if (simulation.random.nextBoolean()) {
                group.forEach(limit -> limit.share(0, PARTITIONS, simulation.now()));
            }
            int first = simulation.random.nextInt(4);
            for (int i = 0; i < 4; i++) {
                group.get((first + i) % 4).share(i < members ? PARTITIONS / members : 0, PARTITIONS, simulation.now());
            }
            assertThat(begunIn(3 * SECONDS)).isGreaterThanOrEqualTo(3 * 95);
            workWaits = simulation.random.nextBoolean();
            simulation.run(simulation.random.nextLong(5 * SECONDS));
            workWaits = true;
        }
        assertThat(mostInASecond()).isBetween(100, 110);
    }

    @Test
    void oneAMinuteIsOneAMinuteHoweverOftenTheGroupRebalances() {
        RateLimit limit = alone("1/m");
        consume(limit, true);
        simulation.every(7 * SECONDS, () -> {
            limit.share(0, PARTITIONS, simulation.now());
            limit.share(PARTITIONS, PARTITIONS, simulation.now());
        });
        assertThat(begunIn(601 * SECONDS)).isEqualTo(10);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1/d", "7/h", "3/s", "100/s", "1000000/s"})
    void recordsAreAvailableAtTheTimeThatWasGiven(String rate) {
        RateLimit limit = alone(rate);
        long now = simulation.now();
        for (int i = 0; i < 100; i++) {
            assertThat(limit.available(now)).isZero();
            now = limit.nextAvailableAt(now);
            assertThat(limit.available(now)).isOne();
            limit.take(1, now);
        }
    }

    @Test
    void aRetriedBatchThatIsOverTheRateDelaysWhatFollows() {
        RateLimit limit = alone("100/s");
        limit.take(500, simulation.now());
        consume(limit, false);
        assertThat(begunIn(5 * SECONDS)).isZero();
        assertThat(begunIn(SECONDS)).isBetween(98, 100);
    }

    @Test
    void aChangedRateAppliesAtOnceAndBringsNoSavedTokens() {
        RateLimit limit = alone("100000/s");
        simulation.run(SECONDS);
        limit.change(Rate.parse("10/s"), simulation.now());
        consume(limit, false);
        assertThat(begunIn(SECONDS)).isBetween(10, 11);
        limit.change(Rate.NONE, simulation.now());
        assertThat(limit.available(simulation.now())).isEqualTo(Integer.MAX_VALUE);
    }

    @Test
    void aMemberWithoutPartitionsGetsNothing() {
        RateLimit limit = alone("100/s");
        simulation.run(SECONDS);
        limit.share(0, PARTITIONS, simulation.now());
        consume(limit, false);
        assertThat(begunIn(10 * SECONDS)).isZero();
    }
}
