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
import java.util.Map;

/** Throughput when the listener does nothing, so that any overhead shows in full. */
final class NoOpRow {

    static final int ROUNDS = Integer.parseInt(System.getenv().getOrDefault("NO_OP_ROUNDS", "60"));
    private static final Trial<Outcome> BRIEF = Trial.drain(Duration.ofMillis(400), Duration.ZERO);

    private NoOpRow() {}

    static void run(Bench bench, boolean batch) {
        // Closing would otherwise wait for the fetch that found the end of the topic.
        Seat records = bench.seat(Load.of(6, 300_000)).with("fetch.max.wait.ms", 20);
        Seat seat = batch ? records.inBatches() : records;
        Contender stock = Contender.stock(bench.stock(), seat, 500);
        Contender watchdog = new Contender("Watchdog", bench.watchdog(), seat);
        Contender again = stock.twin();
        List<Contender> contenders = List.of(stock, again, watchdog);
        // Code that runs once a poll is compiled only after thousands of polls, as it is in any service that has run a
        // while.
        Rounds.once(
                Trial.drain(Duration.ofSeconds(5), Duration.ZERO),
                List.of(
                        Contender.stock(bench.stock(), seat, 12),
                        new Contender("Small polls", bench.watchdog(), seat.perPoll(12))));
        inTurns(1, contenders);
        Rounds<Turns.Pace> rounds = inTurns(ROUNDS, contenders);
        Report report = bench.report();
        // Both stock members make the watchdog's base, which is then less noisy than either.
        Spread watched = rounds.each(round -> round.get(watchdog).rate()
                / Math.sqrt(round.get(stock).rate() * round.get(again).rate()));
        Map<Contender, Spread> ratios = Map.of(again, rounds.ratio(again, stock, Turns.Pace::rate), watchdog, watched);
        report.table("", "Records a second", "Of stock at 500", "95% interval", "Consumer thread's CPU, ns a record");
        for (Contender each : contenders) {
            Spread ratio = ratios.get(each);
            report.row(
                    each.name(),
                    rounds.of(each, Turns.Pace::rate).median(),
                    ratio != null ? ratio.geometricMean() : "1",
                    ratio != null ? ratio.confidence() : "",
                    rounds.of(each, Turns.Pace::cpuNanos));
        }
        report.goal(
                "0.98 of stock's throughput",
                Report.text(watched.geometricMean()) + "; 95% interval " + watched.confidence(),
                watched.geometricMean() >= 0.98);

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
