package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.time.Duration;
import java.util.Random;
import org.junit.jupiter.api.Test;

class GapWindowTest {

    private static final long MILLI = 1_000_000;
    private static final long MINUTE = 60_000 * MILLI;

    /** The monotonic clock may start anywhere, and wrap. */
    private static final long START = Long.MAX_VALUE - MINUTE;

    private final GapWindow window = new GapWindow(Duration.ofMinutes(10), START);

    @Test
    void theP99IsRightToTwoPercentFromAMillisecondToFarPastTheInterval() {
        Random random = new Random(99);
        for (double p99 = MILLI; p99 < 600 * MINUTE; p99 *= 1.007) {
            GapWindow gaps = new GapWindow(Duration.ofMinutes(10), START);
            // The longer gaps keep the maximum from standing in for the P99.
            for (int rank = 1; rank <= 200; rank++) {
                double gap = rank < 198 ? p99 * random.nextDouble() : rank == 198 ? p99 : p99 * 2;
                gaps.add((long) gap, START + rank * (8 * MINUTE / 200));
            }
            assertThat(gaps.p99(START + 8 * MINUTE)).isCloseTo((long) p99, withinPercentage(2));
        }
    }

    @Test
    void oneBadGapInAThousandShowsInTheMaximumOnly() {
        for (int i = 0; i < 999; i++) {
            window.add(10 * MILLI, START);
        }
        window.add(6 * MINUTE, START);

        assertThat(window.p99(START)).isCloseTo(10 * MILLI, withinPercentage(2));
        assertThat(window.max(START)).isEqualTo(6 * MINUTE);
    }

    @Test
    void aGapIsForgottenAfterOneWindow() {
        window.add(6 * MINUTE, START);
        assertThat(window.p99(START + 9 * MINUTE)).isCloseTo(6 * MINUTE, withinPercentage(2));
        assertThat(window.p99(START + 10 * MINUTE)).isZero();

        window.add(20 * MILLI, START + 10 * MINUTE);
        assertThat(window.max(START + 10 * MINUTE)).isEqualTo(20 * MILLI);
    }
}
