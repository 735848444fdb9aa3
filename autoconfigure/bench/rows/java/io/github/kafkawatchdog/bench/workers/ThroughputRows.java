package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Spread;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** How fast workers drain a topic of 3 partitions, beside Parallel Consumer. */
public final class ThroughputRows {

    private static final int[] WORKERS = {16, 64, 256};
    private static final int COST = 20;
    private static final double CALLS_A_SECOND = 1000.0 / COST;
    private static final int KEYS = 1000;
    private static final Duration BACK_OFF = Duration.ofSeconds(1);

    private ThroughputRows() {}

    public static void distinctKeys(Bench bench) {
        Drain drain = new Drain(Duration.ofSeconds(4));
        Report report = bench.report();
        Match.table(report, "workers over cost");
        List<Runnable> steadyRows = new ArrayList<>();
        for (int workers : WORKERS) {
            double ideal = workers * CALLS_A_SECOND;
            Seat seat = bench.seat(Load.of(3, (int) (2.5 * ideal)).costing(COST));
            Match all = Match.of(bench, workers + " workers", seat, workers);
            if (workers == WORKERS[0]) {
                all.warmUp(bench);
            }
            // Only at the largest size do the contenders need enough CPU to disturb each other.
            boolean alone = workers == WORKERS[2];
            Match match = all.withBestPeer(rounds(1, alone, drain, all.contenders()));
            Rounds<Drain.Result> rounds = rounds(3, alone, drain, match.contenders());
            Spread ofIdeal = rounds.of(match.workers(), it -> it.rate() / ideal);
            match.row(report, rounds, ofIdeal);
            steadyRows.add(() -> match.steadyRow(report, rounds, ideal));
            report.atLeast(match.name() + ": 0.95 of workers over cost", ofIdeal, 0.95);
            report.atLeast(match.name() + ": at least Parallel Consumer's speed", match.ofPeer(rounds), 1);
        }
        Match.steadyTable(report);
        steadyRows.forEach(Runnable::run);
    }

    private static Rounds<Drain.Result> rounds(int count, boolean alone, Drain drain, List<Contender> contenders) {
        return alone
                ? Rounds.interleaved(count, drain, contenders)
                : Rounds.sideBySide(count, Duration.ofMillis(200), round -> drain, contenders);
    }

    public static void zipfKeys(Bench bench) {
        int[] keys = zipf(2400);
        long hottest = Arrays.stream(keys).filter(key -> key == 0).count();
        double allowed = CALLS_A_SECOND * keys.length / hottest;
        Seat seat = bench.seat(Load.of(3, keys.length).costing(COST).keyed(i -> keys[i]));
        List<Match> all = Arrays.stream(WORKERS)
                .mapToObj(workers -> Match.of(bench, workers + " workers", seat, workers))
                .toList();
        Played played = play(bench, all, new Drain(Duration.ofSeconds(12)));
        Report report = bench.report();
        Match.table(report, "what the hottest key allows");
        for (Match match : played.matches()) {
            Spread ofAllowed = played.rounds().of(match.workers(), it -> it.rate() / allowed);
            match.row(report, played.rounds(), ofAllowed);
            report.atLeast(match.name() + ": 0.9 of what the hottest key allows", ofAllowed, 0.9);
            ahead(report, match, played.rounds());
        }
    }

    /** Keys from 0, the most frequent, with exponent 1. */
    private static int[] zipf(int records) {
        double[] cumulative =
                IntStream.rangeClosed(1, KEYS).mapToDouble(rank -> 1.0 / rank).toArray();
        Arrays.parallelPrefix(cumulative, Double::sum);
        return new Random(1)
                .doubles(records, 0, cumulative[KEYS - 1])
                .mapToInt(draw -> Arrays.binarySearch(cumulative, draw))
                .map(index -> index < 0 ? -index - 1 : index)
                .toArray();
    }

    public static void stragglers(Bench bench) {
        int workers = 16;
        Service service = bench.workers(workers);
        Load slow = oneInAHundred(2400, 2000);
        Load failing = oneInAHundred(4800, -COST);
        Seat failures = bench.seat(failing);
        List<Match> all = List.of(
                Match.of(bench, "1 call in 100 takes 2 s", service, bench.seat(slow), workers, Duration.ZERO),
                Match.of(bench, "1 call in 100 fails twice first", service, failures, workers, Duration.ZERO),
                Match.of(
                        bench,
                        "1 call in 100 fails twice first, with a back-off of 1 s",
                        bench.workers(workers, BackingOff.class),
                        failures,
                        workers,
                        BACK_OFF));
        Played played = play(bench, all, new Drain(Duration.ofSeconds(10)));
        Report report = bench.report();
        Match.table(report, "workers over cost");
        for (Match match : played.matches()) {
            double ideal = workers * 1000 / meanMillis(match.workers().seat() == failures ? failing : slow);
            match.row(report, played.rounds(), played.rounds().of(match.workers(), it -> it.rate() / ideal));
            ahead(report, match, played.rounds());
        }
    }

    private static Load oneInAHundred(int records, int millis) {
        int[] keys = new Random(1).ints(records, 0, KEYS).toArray();
        return Load.of(3, records).keyed(i -> keys[i]).costing(i -> i % 100 == 50 ? millis : COST);
    }

    private static double meanMillis(Load load) {
        return IntStream.range(0, load.records())
                .map(load.millis())
                .map(millis -> millis < 0 ? -3 * millis : millis)
                .average()
                .orElseThrow();
    }

    static class BackingOff {

        @Bean
        DefaultErrorHandler errorHandler() {
            return new DefaultErrorHandler(new FixedBackOff(BACK_OFF.toMillis(), 9));
        }
    }

    private record Played(List<Match> matches, Rounds<Drain.Result> rounds) {}

    /** For work that leaves the CPU nearly idle: one round chooses the peer's settings, and three are measured. */
    private static Played play(Bench bench, List<Match> all, Drain drain) {
        all.get(0).warmUp(bench);
        Duration stagger = Duration.ofMillis(150);
        Rounds<Drain.Result> survey = Rounds.sideBySide(1, stagger, round -> drain, Match.contenders(all));
        List<Match> matches =
                all.stream().map(match -> match.withBestPeer(survey)).toList();
        return new Played(matches, Rounds.sideBySide(3, stagger, round -> drain, Match.contenders(matches)));
    }

    private static void ahead(Report report, Match match, Rounds<Drain.Result> rounds) {
        Spread ratio = match.ofPeer(rounds);
        report.goal(match.name() + ": ahead of Parallel Consumer", ratio, ratio.median() > 1);
    }

    public static void noOp(Bench bench) {
        // Closing would otherwise wait for the fetch that found the end of the topic.
        Seat records = bench.seat(Load.of(3, 300_000)).with("fetch.max.wait.ms", 20);
        Drain drain = new Drain(Duration.ofMillis(1200));
        Report report = bench.report();
        Match.table(report, "one stock thread");
        for (Seat seat : List.of(records, records.inBatches())) {
            Match all = Match.of(bench, seat == records ? "Record listener" : "Batch listener", seat, 16);
            Contender stock = Contender.stock(bench.stock(), seat, 500);
            // Until both JVMs have compiled their code, the compilers take one of the cores.
            Rounds.interleaved(
                    8, drain, List.of(stock, all.workers(), all.peers().get(1)));
            Match match = all.withBestPeer(Rounds.interleaved(1, drain, all.contenders()));
            Rounds<Drain.Result> rounds = Rounds.interleaved(11, drain, List.of(stock, match.workers(), match.peer()));
            Spread ofStock = rounds.ratio(match.workers(), stock, Drain.Result::rate);
            match.row(report, rounds, ofStock);
            report.atLeast(match.name() + ": 0.7 of one stock thread", ofStock, 0.7);
            report.atLeast(match.name() + ": twice Parallel Consumer", match.ofPeer(rounds), 2);
        }
    }
}
