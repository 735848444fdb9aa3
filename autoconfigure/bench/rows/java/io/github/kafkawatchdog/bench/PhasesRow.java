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
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;

/** Records that are free in some phases and cost 500 ms in others, so that no one poll size suits both. */
final class PhasesRow {

    private static final int FREE = 20_000;
    private static final int SLOW = 16;
    private static final Trial<Outcome> TRIAL = Trial.drain(Duration.ofSeconds(40), Duration.ofMillis(500));

    /** Longer than a free phase. With the quick contenders first, no two are ever in one together. */
    private static final Duration STAGGER = Duration.ofMillis(1200);

    private PhasesRow() {}

    static void run(Bench bench) {
        // One partition keeps the phases in order. A slow one holds a whole poll of 8, wherever polls begin.
        Seat seat = bench.seat(Load.of(1, 3 * FREE + 2 * SLOW).costing(i -> i % (FREE + SLOW) < FREE ? 0 : 500))
                .with("max.poll.interval.ms", 4000);
        List<Contender> larger = IntStream.of(8, 9, 50, 500)
                .mapToObj(size -> Contender.stock(bench.stock(), seat, size))
                .toList();
        CompletableFuture<Void> warm = CompletableFuture.runAsync(() -> warmUp(bench));
        Rounds<Outcome> survey = Rounds.once(Trial.drain(Duration.ofSeconds(20), Duration.ofSeconds(1)), larger);
        warm.join();

        // Eight records take the whole interval, so they survive only by luck, and seven is the best that is safe.
        Contender best = Contender.stock(bench.stock(), seat, 7);
        List<Contender> contenders = new ArrayList<>(watched(bench, seat));
        contenders.addAll(List.of(best, best.twin()));
        Rounds<Outcome> rounds = Rounds.sideBySide(3, STAGGER, round -> TRIAL, contenders);
        Report report = bench.report();
        report.table("", "Free records a second", "Of stock at 7", "Evictions", "Whole topic, s");
        for (Contender each : contenders) {
            Spread ratio = rounds.ratio(each, best, Outcome::freeRate);
            int evictions = rounds.sum(each, Outcome::evictions);
            report.row(
                    each.name(),
                    rounds.of(each, Outcome::freeRate).median(),
                    ratio,
                    evictions,
                    rounds.of(each, Outcome::seconds));
            if (each.runner() == bench.watchdog()) {
                report.goal(
                        each.name() + ": no eviction, and 4 times the best fixed poll size",
                        evictions + "; " + ratio,
                        evictions == 0 && ratio.median() >= 4);
            }
        }
        report.table(
                "Larger polls, for 20 s",
                "Evictions",
                "Handled of " + Report.text(seat.source().records()));
        larger.forEach(each -> report.row(
                each.name(), survey.first(each).evictions(), survey.first(each).distinct()));
    }

    private static List<Contender> watched(Bench bench, Seat seat) {
        return List.of(
                new Contender("Watchdog, record listener", bench.watchdog(), seat),
                new Contender("Watchdog, batch listener with a safe break", bench.watchdog(), seat.withSafeBreak()),
                new Contender("Watchdog, plain batch listener", bench.watchdog(), seat.inBatches()));
    }

    private static void warmUp(Bench bench) {
        Seat seat = bench.seat(Load.of(1, 2 * FREE)).with("fetch.max.wait.ms", 20);
        List<Contender> contenders = new ArrayList<>(watched(bench, seat));
        contenders.add(Contender.stock(bench.stock(), seat, 7));
        Rounds.interleaved(4, TRIAL, contenders);
    }
}
