package io.github.kafkawatchdog.internal.workers.limit;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy.Verdict;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A record has failed once by chance, another has succeeded, and the first fails again. */
class OutagePolicyTest {

    private static final long STEP = Duration.ofMillis(200).toNanos();

    private final OutagePolicy policy = new OutagePolicy(Duration.ofHours(1), false, false, new SharedOutcomes(0), 0);
    private final FailureHistory record = new FailureHistory();
    private long now;

    @BeforeEach
    void failAroundASuccess() {
        fail(record);
        now += STEP;
        policy.callBegins(now);
        policy.succeeded(now, now + 1);
        fail(record);
    }

    @Test
    void itUsesAnAttemptIfNoOtherRecordFails() {
        assertThat(policy.verdict(record, 0, false, now + STEP)).isEqualTo(Verdict.HANDLE);
    }

    @Test
    void itWaitsForAProbeOnceAnotherRecordFailsAndUsesNoAttemptIfThatFails() {
        FailureHistory other = new FailureHistory();
        fail(other);
        assertThat(policy.verdict(record, 0, false, now + STEP)).isEqualTo(Verdict.WAIT);

        policy.probeBegins(now + STEP);
        fail(other);
        assertThat(policy.verdict(record, 0, false, now)).isEqualTo(Verdict.REPEAT);
    }

    private void fail(FailureHistory failing) {
        now += STEP;
        long successBefore = policy.callBegins(now);
        policy.failed(failing, "Failure", now, successBefore, now + 1);
    }
}
