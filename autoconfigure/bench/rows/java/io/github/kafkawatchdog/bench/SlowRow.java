package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Cluster;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.CountingDeserializer;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Stopwatch;
import io.github.kafkawatchdog.bench.rig.Table;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A listener whose polls take 10 s of a 4 s interval: its throughput, and what is fetched for it. */
final class SlowRow {

    private static final int RECORDS = 1500;
    private static final Duration COST = Duration.ofMillis(20);

    private SlowRow() {}

    static void run(Bench bench) {
        Source source = bench.cluster().fill(2, RECORDS, i -> (int) COST.toMillis());
        Seat seat = CountingDeserializer.in(new Seat(source)).with("max.poll.interval.ms", 4000);
        Contender alone = new Contender("The handler alone", trial -> handlerAlone(seat.inNewGroup()));
        Contender fifty = Contender.stock(bench.stock(), seat, 50);
        List<Contender> contenders = List.of(
                alone,
                Contender.of("Watchdog, record listener", bench.watchdog(), seat),
                Contender.of("Watchdog, batch listener", bench.watchdog(), seat.inBatches()),
                Contender.stock(bench.stock(), seat, 500),
                fifty,
                fifty.twin(),
                Contender.stock(bench.stock(), seat, 1),
                Contender.peer(bench.peer(), seat));
        Rounds rounds =
                Rounds.sideBySide(3, round -> Trial.drain(Duration.ofSeconds(45), Duration.ofSeconds(1)), contenders);
        Table.head(
                "Slow listener",
                "",
                "Records/s",
                "Of the handler alone",
                "Evictions",
                "Bytes read / consumed",
                "Deserialized / consumed");
        for (Contender each : contenders) {
            Table.row(
                    each.name(),
                    rounds.of(each, Outcome::rate).median(),
                    rounds.ratio(each, alone, Outcome::rate),
                    rounds.evictions(each),
                    rounds.of(each, it -> it.bytesRead() / Cluster.RECORD_BYTES / it.distinct())
                            .median(),
                    rounds.of(each, it -> (double) it.deserialized() / it.distinct())
                            .median());
        }
    }

    private static Outcome handlerAlone(Seat seat) {
        Stopwatch stopwatch = new Stopwatch(seat);
        String value = "%04d".formatted(COST.toMillis());
        for (int offset = 0; offset < RECORDS; offset++) {
            stopwatch.handle(new ConsumerRecord<>(seat.source().topic(), 0, offset, "key", value));
        }
        return stopwatch.outcome(stopwatch.awaitLast(Duration.ZERO), 0);
    }
}
