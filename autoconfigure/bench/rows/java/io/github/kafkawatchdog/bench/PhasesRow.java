package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Table;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Records that are free in some phases and cost 500 ms in others, so that no one poll size suits both. */
final class PhasesRow {

    private static final int FREE = 20_000;
    private static final int SLOW = 16;
    private static final Trial TRIAL = Trial.drain(Duration.ofSeconds(70), Duration.ofMillis(500));

    private PhasesRow() {}

    static void run(Bench bench) {
        warmUp(bench);
        // One partition keeps the phases in order. A slow one holds a whole poll of 8, wherever polls begin.
        Source source = bench.cluster().fill(1, 3 * FREE + 2 * SLOW, i -> i % (FREE + SLOW) < FREE ? 0 : 500);
        Seat seat = new Seat(source).with("max.poll.interval.ms", 4000);

        survey(bench, seat);

        // Eight records take the whole interval, so they survive only by luck, and seven is the best that is safe.
        Contender best = Contender.stock(bench.stock(), seat, 7);
        List<Contender> contenders = List.of(
                best,
                best.twin(),
                Contender.of("Watchdog, record listener", bench.watchdog(), seat),
                Contender.of("Watchdog, batch listener with a safe break", bench.watchdog(), seat.withSafeBreak()));
        Rounds rounds = Rounds.interleaved(3, TRIAL, contenders);
        Table.head("Phases", "", "Free records/s", "Of stock at 7", "Evictions", "Whole topic, s");
        for (Contender each : contenders) {
            Table.row(
                    each.name(),
                    rounds.of(each, Outcome::freeRate).median(),
                    rounds.ratio(each, best, Outcome::freeRate),
                    rounds.evictions(each),
                    rounds.of(each, Outcome::seconds));
        }
    }

    /** Who gets through at all. They run side by side, so their times are rough. */
    private static void survey(Bench bench, Seat seat) {
        List<Contender> contenders = new ArrayList<>();
        IntStream.of(500, 50, 9, 8, 7, 1).forEach(size -> contenders.add(Contender.stock(bench.stock(), seat, size)));
        contenders.add(Contender.of("Watchdog, plain batch listener", bench.watchdog(), seat.inBatches()));
        contenders.add(Contender.peer(bench.peer(), seat));
        Rounds rounds = Rounds.sideBySide(1, round -> TRIAL, contenders);
        Table.head(
                "Phases, survey", "", "Evictions", "Handled of " + seat.source().records(), "Seconds");
        for (Contender each : contenders) {
            Outcome outcome = rounds.outcomes().get(each).get(0);
            Table.row(each.name(), outcome.evictions(), outcome.distinct(), outcome.seconds());
        }
    }

    private static void warmUp(Bench bench) {
        Seat seat = new Seat(bench.cluster().fill(1, 3 * FREE, i -> 0));
        List<Contender> contenders = List.of(
                Contender.stock(bench.stock(), seat, 7),
                Contender.of("record", bench.watchdog(), seat),
                Contender.of("batch", bench.watchdog(), seat.withSafeBreak()));
        Rounds.interleaved(5, TRIAL, contenders);
    }
}
