package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.bench.rig.Trial;
import io.github.kafkawatchdog.bench.rig.Turns;
import java.time.Duration;
import java.util.List;

/** Throughput when the listener does nothing, so that any overhead shows in full. */
final class NoOpRow {

    private static final int ROUNDS = 15;
    private static final Trial<Outcome> BRIEF = Trial.drain(Duration.ofMillis(400), Duration.ZERO);

    private NoOpRow() {}

    static void run(Bench bench, boolean batch) {
        // Closing would otherwise wait for the fetch that found the end of the topic.
        Seat records = bench.seat(Load.of(6, 300_000)).with("fetch.max.wait.ms", 20);
        Seat seat = batch ? records.inBatches() : records;
        Contender stock = Contender.stock(bench.stock(), seat, 500);
        Contender watchdog = new Contender("Watchdog", bench.watchdog(), seat);
        List<Contender> contenders = List.of(stock, stock.twin(), watchdog);
        inTurns(3, contenders);
        Rounds<Turns.Pace> rounds = inTurns(ROUNDS, contenders);
        Report report = bench.report();
        report.table("", "Records a second", "Of stock at 500", "95% interval", "Consumer thread's CPU, ns a record");
        for (Contender each : contenders) {
            Spread ratio = rounds.ratio(each, stock, Turns.Pace::rate);
            report.row(
                    each.name(),
                    rounds.of(each, Turns.Pace::rate).median(),
                    ratio,
                    ratio.confidence(),
                    rounds.of(each, Turns.Pace::cpuNanos));
        }
        Spread ratio = rounds.ratio(watchdog, stock, Turns.Pace::rate);
        report.goal(
                "0.98 of stock's throughput",
                Report.text(ratio.median()) + "; 95% interval " + ratio.confidence(),
                ratio.median() >= 0.98);

        List<Contender> smaller =
                List.of(stock, Contender.stock(bench.stock(), seat, 50), Contender.stock(bench.stock(), seat, 1));
        Rounds<Outcome> brief = Rounds.interleaved(3, BRIEF, smaller);
        for (Contender each : smaller.subList(1, smaller.size())) {
            report.row(
                    each.name(),
                    brief.of(each, Outcome::rate).median(),
                    brief.ratio(each, stock, Outcome::rate),
                    "",
                    "");
        }
    }

    private static Rounds<Turns.Pace> inTurns(int rounds, List<Contender> contenders) {
        return Rounds.sideBySide(rounds, Duration.ZERO, round -> new Turns(contenders.size()), contenders);
    }
}
