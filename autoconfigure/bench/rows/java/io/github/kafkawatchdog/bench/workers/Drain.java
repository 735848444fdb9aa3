package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.io.Serializable;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.time.Duration;
import java.util.Arrays;

/** One member reads the topic, or as much of it as the limit allows. */
record Drain(Duration limit) implements Trial<Drain.Result> {

    /**
     * @param rate records a second, from the start of the first call to the end of the last
     * @param steadyRate the same while all threads are started and busy
     * @param startSeconds from asking for the member to its first call
     * @param threads the platform threads that the member added to its JVM, if it ran alone
     */
    record Result(double rate, double steadyRate, double startSeconds, int threads) implements Serializable {}

    @Override
    public Result run(Library library, Seat seat) {
        Downstream downstream =
                new Downstream(seat.source().partitions(), seat.source().records());
        // By id, since threads of the member before may still be ending.
        ThreadMXBean threads = ManagementFactory.getThreadMXBean();
        long newest = Arrays.stream(threads.getAllThreadIds()).max().orElseThrow();
        long start = System.nanoTime();
        try (Library.Member member = library.join(seat, downstream)) {
            double rate = downstream.awaitRate(limit);
            long added = Arrays.stream(threads.getAllThreadIds())
                    .filter(id -> id > newest)
                    .count();
            return new Result(rate, downstream.steadyRate(), (downstream.awaitFirst() - start) / 1e9, (int) added);
        }
    }
}
