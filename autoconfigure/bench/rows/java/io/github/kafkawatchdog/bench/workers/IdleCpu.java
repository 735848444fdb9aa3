package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;

/** The CPU time of a member's threads once it has read its topic, in ms a second. It must run alone in its JVM. */
record IdleCpu(Duration length) implements Trial<Double> {

    @Override
    public Double run(Library library, Seat seat) {
        Downstream downstream =
                new Downstream(seat.source().partitions(), seat.source().records());
        NewThreads threads = new NewThreads();
        try (Library.Member member = library.join(seat, downstream)) {
            downstream.awaitRate(Duration.ofSeconds(5));
            Pause.of(Duration.ofMillis(300));
            return 1000 * threads.coreShareOver(length);
        }
    }
}
