package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.time.Duration;

/** One measurement in a new group. It can be sent to the peer's JVM. */
@FunctionalInterface
public interface Trial<R extends Serializable> extends Serializable {

    R run(Library library, Seat seat);

    /** One member reads the topic. An eviction shows only at the next poll, which {@code linger} leaves time for. */
    static Trial<Outcome> drain(Duration limit, Duration linger) {
        return (library, seat) -> {
            Stopwatch stopwatch = new Stopwatch(seat);
            try (Library.Member member = library.join(seat, stopwatch)) {
                double seconds = stopwatch.awaitLast(limit);
                Outcome atEnd = stopwatch.outcome(seconds, member.bytesRead());
                Pause.of(linger);
                return atEnd.withEvictions(stopwatch.outcome(seconds, 0).evictions());
            }
        };
    }

    /** A second member starts while the first works. The outcome's time is from that start to its first record. */
    static Trial<Outcome> handover(Duration headStart) {
        return (library, seat) -> {
            Stopwatch first = new Stopwatch(seat);
            Stopwatch second = new Stopwatch(seat);
            try (Library.Member veteran = library.join(seat, first)) {
                first.awaitFirst();
                Pause.of(headStart);
                long start = System.nanoTime();
                try (Library.Member newcomer = library.join(seat, second)) {
                    double seconds = (second.awaitFirst() - start) / 1e9;
                    first.stop();
                    second.stop();
                    return second.outcome(seconds, veteran.bytesRead() + newcomer.bytesRead());
                }
            }
        };
    }
}
