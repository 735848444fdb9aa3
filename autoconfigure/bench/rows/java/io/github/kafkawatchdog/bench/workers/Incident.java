package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Cluster;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Pause;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.io.Serializable;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** A group of 16 members starts on a topic with a backlog, to which records go on being sent. */
record Incident(Duration length, int drainedBelow) implements Trial<Incident.Result> {

    static final int MEMBERS = 16;

    /** More than will ever be sent. */
    private static final int MOST_RECORDS = 200_000;

    /** @param drainedSeconds from the start of the members, or NaN if the backlog did not drain */
    record Result(long backlogAtEnd, double drainedSeconds, int evictions) implements Serializable {}

    @Override
    public Result run(Library library, Seat seat) {
        Downstream downstream = new Downstream(seat.source().partitions(), MOST_RECORDS);
        long start = System.nanoTime();
        List<Library.Member> members = Stream.generate(() -> library.join(seat, downstream))
                .limit(MEMBERS)
                .toList();
        try (Cluster cluster = new Cluster(seat.source().address())) {
            long backlog = 0;
            double drained = Double.NaN;
            while (System.nanoTime() - start < length.toNanos()) {
                Pause.of(Duration.ofMillis(500));
                int handled = downstream.handled();
                backlog = cluster.size(seat.source()) - handled;
                if (Double.isNaN(drained) && backlog < drainedBelow) {
                    drained = (System.nanoTime() - start) / 1e9;
                }
            }
            downstream.stop();
            // Time for each member to poll once more, and learn whether it was evicted.
            Pause.of(Duration.ofSeconds(2));
            return new Result(backlog, drained, downstream.evictions());
        } finally {
            downstream.stop();
            Rounds.closeAll(members);
        }
    }
}
