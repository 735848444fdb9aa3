package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Arrays;
import java.util.stream.IntStream;

/** The CPU time of a member's threads once it has read its topic, in ms a second. It must run alone in its JVM. */
record IdleCpu(Duration length) implements Trial<Double> {

    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    @Override
    public Double run(Library library, Seat seat) {
        Downstream downstream =
                new Downstream(seat.source().partitions(), seat.source().records());
        long newest = Arrays.stream(THREADS.getAllThreadIds()).max().orElseThrow();
        try (Library.Member member = library.join(seat, downstream)) {
            downstream.awaitRate(Duration.ofSeconds(5));
            Pause.of(Duration.ofMillis(300));
            long[] own = Arrays.stream(THREADS.getAllThreadIds())
                    .filter(id -> id > newest)
                    .toArray();
            long[] before = Arrays.stream(own).map(THREADS::getThreadCpuTime).toArray();
            Pause.of(length);
            // A thread that has ended reads -1.
            long nanos = IntStream.range(0, own.length)
                    .mapToLong(i -> Math.max(0, THREADS.getThreadCpuTime(own[i]) - before[i]))
                    .sum();
            return nanos / 1e3 / length.toMillis();
        }
    }
}
