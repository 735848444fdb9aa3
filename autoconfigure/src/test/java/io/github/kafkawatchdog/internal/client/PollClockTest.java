package io.github.kafkawatchdog.internal.client;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;

class PollClockTest {

    private long now;
    private final PollClock clock = new PollClock(() -> "orders", () -> now);

    @Test
    void waitingInAPollCountsOnlyPastItsTimeout() {
        assertThat(clock.current()).isNull();
        clock.pollBegins(100, Duration.ofNanos(500));

        assertThat(clock.current().since()).isEqualTo(600);
        assertThat(clock.gap(700)).isZero();
        clock.pollEnds(700);
        assertThat(clock.gap(900)).isEqualTo(300);
    }

    @Test
    void aPollWithoutATimeoutHasNoGap() {
        clock.pollBegins(0, Duration.ofMillis(Long.MAX_VALUE));

        assertThat(clock.current().since()).isGreaterThan(Duration.ofDays(365).toNanos());
    }

    @Test
    void aCallbackCountsWhileItRuns() {
        clock.pollBegins(0, Duration.ofNanos(500));
        now = 100;
        clock.callbackBegins();
        assertThat(clock.current().since()).isEqualTo(100);

        now = 300;
        clock.callbackEnded();
        assertThat(clock.current().since()).isEqualTo(500);
    }

    @Test
    void aCallbackOutsideAPollRestartsNothing() {
        clock.pollBegins(0, Duration.ofNanos(500));
        clock.pollEnds(100);
        now = 300;

        clock.callbackBegins();
        clock.callbackEnded();

        assertThat(clock.gap(400)).isEqualTo(300);
    }
}
