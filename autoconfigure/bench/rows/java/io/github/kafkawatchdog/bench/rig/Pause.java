package io.github.kafkawatchdog.bench.rig;

import java.time.Duration;
import java.util.concurrent.locks.LockSupport;

/** A sleep that is not rounded to milliseconds. */
public final class Pause {

    private Pause() {}

    public static void of(Duration length) {
        long end = System.nanoTime() + length.toNanos();
        for (long left = length.toNanos(); left > 0; left = end - System.nanoTime()) {
            LockSupport.parkNanos(left);
        }
    }
}
