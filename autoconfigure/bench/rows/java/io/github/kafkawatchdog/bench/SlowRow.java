package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.CountingDeserializer;
import io.github.kafkawatchdog.bench.rig.Handler;
import io.github.kafkawatchdog.bench.rig.Library;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** A listener whose polls take 10 s of a 4 s interval: its throughput, and what is fetched for it. */
final class SlowRow {

    private static final Load LOAD = Load.of(2, 1500).costing(20);
    private static final Trial<Outcome> TRIAL = Trial.drain(Duration.ofSeconds(36), Duration.ofSeconds(1));

    private SlowRow() {}

    static void run(Bench bench) {
        Seat seat = CountingDeserializer.in(bench.seat(LOAD)).with("max.poll.interval.ms", 4000);
        Contender alone = new Contender("The handler alone", (Library) SlowRow::withoutKafka, seat);
        Contender fifty = Contender.stock(bench.stock(), seat, 50);
        List<Contender> watched = List.of(
                new Contender("Watchdog, record listener", bench.watchdog(), seat),
                new Contender("Watchdog, batch listener", bench.watchdog(), seat.inBatches()));
        List<Contender> contenders = new ArrayList<>(List.of(alone));
        contenders.addAll(watched);
        contenders.addAll(List.of(
                Contender.stock(bench.stock(), seat, 500),
                fifty,
                fifty.twin(),
                Contender.stock(bench.stock(), seat, 1)));
        Rounds<Outcome> rounds = Rounds.overlapping(3, Duration.ofSeconds(1), round -> TRIAL, contenders);
        Report report = bench.report();
        report.table(
                "",
                "Records a second",
                "Of the handler alone",
                "Evictions",
                "Bytes read / consumed",
                "Deserialized / consumed");
        for (Contender each : contenders) {
            Spread ratio = rounds.ratio(each, alone, Outcome::rate);
            int evictions = rounds.sum(each, Outcome::evictions);
            double bytes = rounds.of(each, it -> it.bytesRead() / Load.RECORD_BYTES / it.distinct())
                    .median();
            double records = rounds.of(each, it -> (double) it.deserialized() / it.distinct())
                    .median();
            report.row(each.name(), rounds.of(each, Outcome::rate).median(), ratio, evictions, bytes, records);
            if (watched.contains(each)) {
                report.goal(
                        each.name() + ": 0.97 of the handler alone; at most 1.1 times the bytes and records read",
                        ratio + "; " + Report.text(bytes) + " and " + Report.text(records),
                        ratio.median() >= 0.97 && Math.max(bytes, records) <= 1.1 && evictions == 0);
            }
        }
    }

    private static Library.Member withoutKafka(Seat seat, Handler handler) {
        String value = LOAD.record(seat.source().topic(), 0).value();
        new Thread(() -> IntStream.range(0, LOAD.records())
                        .forEach(offset -> handler.handle(
                                new ConsumerRecord<>(seat.source().topic(), 0, offset, "key", value))))
                .start();
        return new Library.Member() {
            @Override
            public double bytesRead() {
                return 0;
            }

            @Override
            public void close() {}
        };
    }
}
