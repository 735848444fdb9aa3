package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class CostChangeTest {

    private static final long MILLI = 1_000_000;

    private final CostChange change = new CostChange();

    @Test
    void aRiseIsMeasuredFromTheWarmCostAndHoldsUntilItIsAccepted() {
        groups(1, 30 * MILLI);
        groups(30, MILLI);
        groups(100, 20 * MILLI);

        assertThat(change.rise()).isEqualTo(new CostChange.Rise(MILLI + 1, 20 * MILLI));
        change.accept();
        groups(5, 20 * MILLI);
        assertThat(change.rise()).isNull();
    }

    @Test
    void oneSlowGroupIsNoRise() {
        groups(5, MILLI);
        groups(1, 50 * MILLI);

        assertThat(change.rise()).isNull();
    }

    @Test
    void noiseInAListenerThatDoesNothingIsNoRise() {
        groups(5, 1000);
        groups(5, 500_000);

        assertThat(change.rise()).isNull();
    }

    private void groups(int count, long cost) {
        for (int group = 0; group < count; group++) {
            change.worked(20, 20 * cost);
        }
    }
}
