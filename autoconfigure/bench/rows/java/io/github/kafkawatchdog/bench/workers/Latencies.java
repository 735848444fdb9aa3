package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** One member reads what is being sent, and notes how long each record took from its send to the start of its call. */
record Latencies(Duration length, Duration cost) implements Trial<Latencies.Result> {

    /** Joining is over by then. */
    private static final Duration SETTLE = Duration.ofSeconds(1);

    record Result(double medianMillis, double p99Millis) implements Serializable {}

    /** The key of a record that is sent now. The wall clock is the one that two JVMs share. */
    static String key() {
        return Long.toString(micros());
    }

    private static long micros() {
        return ChronoUnit.MICROS.between(Instant.EPOCH, Instant.now());
    }

    @Override
    public Result run(Library library, Seat seat) {
        Queue<Long> latencies = new ConcurrentLinkedQueue<>();
        CompletableFuture<Void> first = new CompletableFuture<>();
        Handler handler = record -> {
            latencies.add(micros() - Long.parseLong(record.key()));
            first.complete(null);
            Pause.of(cost);
        };
        try (Library.Member member = library.join(seat.with("auto.offset.reset", "latest"), handler)) {
            first.orTimeout(1, TimeUnit.MINUTES).join();
            Pause.of(SETTLE);
            latencies.clear();
            Pause.of(length);
            long[] sorted = List.copyOf(latencies).stream()
                    .mapToLong(Long::longValue)
                    .sorted()
                    .toArray();
            return new Result(sorted[sorted.length / 2] / 1e3, sorted[sorted.length * 99 / 100] / 1e3);
        }
    }
}
