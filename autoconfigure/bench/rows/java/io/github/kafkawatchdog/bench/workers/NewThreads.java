package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Pause;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The live threads that started after this was made. They are told by id, since earlier ones may still be ending. */
final class NewThreads {

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    private final long newest = Arrays.stream(THREADS.getAllThreadIds()).max().orElseThrow();

    long[] ids() {
        return Arrays.stream(THREADS.getAllThreadIds())
                .filter(id -> id > newest)
                .toArray();
    }

    /** Waits so long, and returns the share of one core that they used meanwhile. */
    double coreShareOver(Duration length) {
        long[] own = ids();
        long[] before = Arrays.stream(own).map(THREADS::getThreadCpuTime).toArray();
        Pause.of(length);
        // A thread that has ended reads -1.
        long nanos = IntStream.range(0, own.length)
                .mapToLong(i -> Math.max(0, THREADS.getThreadCpuTime(own[i]) - before[i]))
                .sum();
        return (double) nanos / length.toNanos();
    }
}
