package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.Test;

class BacklogTest {

    private static final long SECOND = 1_000_000_000;

    private final Backlog backlog = new Backlog(Duration.ofSeconds(8), 500);

    @Test
    void oneThatGrowsForAWholeWindowIsFallingBehindWithItsRates() {
        assertThat(after(7, second -> 1000 + 30 * second)).isNull();
        assertThat(after(20, second -> 1000 + 30 * second)).isEqualTo(new Backlog.Trend(1360, 1600, 80, 50));
    }

    @Test
    void oneThatDrainsOrFitsAPollIsNot() {
        assertThat(after(20, second -> 100_000 - second)).isNull();
        assertThat(after(20, second -> 480 + second)).isNull();
    }

    @Test
    void oneThatIsNoLongerKnownIsNot() {
        assertThat(after(20, second -> 1000)).isNotNull();
        backlog.sampled(29 * SECOND, null, 0);

        assertThat(backlog.fallingBehind(29 * SECOND)).isNull();
    }

    @Test
    void isSampledOnlyWithinAWindowOfALongUncutGap() {
        assertThat(backlog.wantsSample(0)).isFalse();
        backlog.uncutGapIsLong(0);
        assertThat(backlog.wantsSample(8 * SECOND)).isTrue();
        assertThat(backlog.wantsSample(9 * SECOND)).isFalse();
    }

    private Backlog.Trend after(int seconds, LongUnaryOperator waiting) {
        backlog.restart();
        for (long second = 0; second <= seconds; second++) {
            backlog.sampled(second * SECOND, waiting.applyAsLong(second), 50 * second);
        }
        return backlog.fallingBehind(seconds * SECOND);
    }
}
