package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class GapTest {

    private final Gap gap = new Gap(Duration.ofMinutes(1), 0);

    @Test
    void waitingInAPollCountsOnlyPastItsTimeout() {
        assertThat(gap.current(50)).isZero();
        gap.pollBegins(100, Duration.ofNanos(500));

        assertThat(gap.current(600)).isZero();
        assertThat(gap.current(700)).isEqualTo(100);
        gap.pollEnds(700);
        assertThat(gap.current(900)).isEqualTo(300);
    }

    @Test
    void aPollWithoutATimeoutHasNoGap() {
        gap.pollBegins(0, Duration.ofMillis(Long.MAX_VALUE));

        assertThat(gap.current(Duration.ofDays(365).toNanos())).isZero();
    }

    @Test
    void aCallbackCountsWhileItRuns() {
        gap.pollBegins(0, Duration.ofNanos(500));
        gap.callbackBegins(100);
        assertThat(gap.current(300)).isEqualTo(200);

        gap.callbackEnds(300);
        assertThat(gap.current(400)).isZero();
    }

    @Test
    void aThreadFoundBusyCountsFromWhenItWasLastSeenWaiting() {
        gap.pollBegins(0, Duration.ofNanos(5000));
        gap.look(100, 100, () -> false);
        gap.look(200, 100, () -> true);

        assertThat(gap.current(300)).isEqualTo(200);
    }
}
