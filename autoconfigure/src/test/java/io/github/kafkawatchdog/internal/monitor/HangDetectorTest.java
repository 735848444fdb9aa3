package io.github.kafkawatchdog.internal.monitor;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.support.ThreadActivity;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.LongUnaryOperator;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The interval is 4 s. The thread in the call is the test's own, which runs, or one that is parked. */
class HangDetectorTest {

    private static final long SECOND = 1_000_000_000;

    private final HangDetector detector = new HangDetector(Duration.ofSeconds(4));
    private final CompletableFuture<Void> end = new CompletableFuture<>();
    private final Thread parked = new Thread(end::join);

    @BeforeEach
    void park() {
        parked.start();
        // Its CPU time moves until it has really gone to sleep, which is a little after its state says so.
        ThreadActivity activity = new ThreadActivity();
        activity.hasRun(parked);
        Wait.patiently("the thread to park")
                .during(Duration.ofMillis(200))
                .until(() -> !activity.hasRun(parked) && parked.getState() == Thread.State.WAITING);
    }

    @AfterEach
    void release() {
        end.complete(null);
    }

    @Test
    void aThreadThatDoesNotRunIsHungAfterFourIntervals() {
        assertThat(firstHang(parked, Phase.LISTENER, second -> 0)).isEqualTo("SILENT at 16s");
    }

    @Test
    void aThreadThatRunsOnOneRecordIsHungTenIntervalsPastItsLimit() {
        assertThat(firstHang(Thread.currentThread(), Phase.LISTENER, second -> 0))
                .isEqualTo("ENDLESS at 44s");
    }

    @Test
    void aThreadThatMovesFromRecordToRecordIsOnlySlow() {
        assertThat(firstHang(parked, Phase.LISTENER, second -> second / 10)).isNull();
    }

    @ParameterizedTest
    @EnumSource(names = {"POLL", "COMMIT", "BACK_OFF"})
    void aWaitThatARestartWouldMeetAgainIsNoHang(Phase phase) {
        assertThat(firstHang(parked, phase, second -> 0)).isNull();
    }

    private String firstHang(Thread thread, Phase phase, LongUnaryOperator offset) {
        for (long second = 3; second < 100; second++) {
            InHand record = new InHand("orders", 0, offset.applyAsLong(second), 1);
            SlowCall call = new SlowCall(
                    SlowCall.Setting.INTERVAL,
                    second * SECOND,
                    2 * SECOND,
                    4 * SECOND,
                    false,
                    4 * SECOND,
                    phase,
                    record,
                    thread,
                    0);
            detector.tick(call, second * SECOND);
            if (detector.hang() != null) {
                return detector.hang() + " at " + second + "s";
            }
        }
        return null;
    }
}
