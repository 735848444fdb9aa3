package io.github.kafkawatchdog.bench.replay;

import io.github.kafkawatchdog.bench.rig.Pause;
import java.time.Duration;
import java.util.SplittableRandom;

/**
 * The incident's slow dependency, as one instance meets it, with time running {@link #SPEED} times as fast.
 *
 * <p>A call takes 145 ms, so 2,000 take 4 min 50 s. On average once an hour a call stalls, for between 2 and 60 s,
 * log-uniformly. The seed decides which calls stall, so every mode meets the same ones.
 */
final class Downstream {

    static final int SPEED = 30;

    private static final double CALL_SECONDS = 0.145;
    private static final double SECONDS_BETWEEN_STALLS = 3600;
    private static final double SHORTEST_STALL = 2;
    private static final double LONGEST_STALL = 60;

    private final SplittableRandom random;
    private long overslept;

    Downstream(long seed) {
        this.random = new SplittableRandom(seed);
    }

    void call() {
        double seconds = CALL_SECONDS;
        if (random.nextDouble() < CALL_SECONDS / SECONDS_BETWEEN_STALLS) {
            seconds += SHORTEST_STALL * Math.pow(LONGEST_STALL / SHORTEST_STALL, random.nextDouble());
        }
        // The scheduler's lateness is paid back, or at this speed it alone would use up the 10 s of headroom.
        long wanted = (long) (seconds * 1e9 / SPEED) - overslept;
        long start = System.nanoTime();
        Pause.of(Duration.ofNanos(wanted));
        overslept = System.nanoTime() - start - wanted;
    }
}
