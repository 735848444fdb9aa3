package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Heap;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.io.Serializable;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;

/** One member reads a topic whose partition 0 has one key, whose first call does not return. */
record BehindStuckKey(int others, Duration limit) implements Trial<BehindStuckKey.Result> {

    /** How the other partitions fared, and the heap that the member then held. */
    record Result(double microsEach, int handled, double heapMb) implements Serializable {}

    @Override
    public Result run(Library library, Seat seat) {
        Downstream downstream = new Downstream(seat.source().partitions(), others);
        CompletableFuture<Void> released = new CompletableFuture<>();
        Handler handler = record -> {
            if (record.partition() == 0) {
                released.join();
            } else {
                downstream.handle(record);
            }
        };
        long before = Heap.live();
        try (Library.Member member = library.join(seat, handler)) {
            try {
                double rate = downstream.awaitRate(limit);
                return new Result(1e6 / rate, downstream.handled(), (Heap.live() - before) / (double) (1 << 20));
            } finally {
                released.complete(null);
            }
        }
    }
}
