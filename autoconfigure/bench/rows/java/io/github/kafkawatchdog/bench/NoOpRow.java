package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.bench.rig.Table;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.List;

/** Throughput when the listener does nothing, so that any overhead shows in full. */
final class NoOpRow {

    private static final Trial WHOLE = Trial.drain(Duration.ofSeconds(30), Duration.ZERO);
    private static final Trial BRIEF = Trial.drain(Duration.ofSeconds(1), Duration.ZERO);

    private NoOpRow() {}

    static void run(Bench bench, boolean batch) {
        Seat records = new Seat(bench.cluster().fill(6, 300_000, i -> 0))
                // Or closing waits for the fetch that found the end of the topic.
                .with("fetch.max.wait.ms", 20);
        Seat seat = batch ? records.inBatches() : records;
        Contender stock = Contender.stock(bench.stock(), seat, 500);
        List<Contender> pairs = List.of(stock, stock.twin(), Contender.of("Watchdog", bench.watchdog(), seat));
        Rounds.interleaved(4, WHOLE, pairs);
        Rounds rounds = Rounds.interleaved(40, WHOLE, pairs);
        String title = "No-op " + (batch ? "batch" : "record") + " listener";
        Table.head(title, "", "Records/s", "Of stock", "95% interval", "Consumer thread's CPU, ns a record");
        for (Contender each : pairs) {
            Spread ratio = rounds.ratio(each, stock, Outcome::rate);
            Table.row(
                    each.name(),
                    rounds.of(each, Outcome::rate).median(),
                    ratio,
                    ratio.confidence(),
                    rounds.of(each, Outcome::cpuNanos));
        }

        List<Contender> peers = List.of(
                stock,
                Contender.stock(bench.stock(), seat, 50),
                Contender.stock(bench.stock(), seat, 1),
                Contender.peer(bench.peer(), seat));
        Rounds.interleaved(2, BRIEF, peers);
        Rounds.interleaved(1, WHOLE, peers.subList(3, 4));
        Rounds peerRounds = Rounds.interleaved(5, BRIEF, peers);
        Table.head(title + ", peers", "", "Records/s", "Of stock");
        for (Contender each : peers) {
            Table.row(
                    each.name(),
                    peerRounds.of(each, Outcome::rate).median(),
                    peerRounds.ratio(each, stock, Outcome::rate));
        }
    }
}
