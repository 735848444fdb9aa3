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
import java.util.List;
import java.util.Map;

/** A thousand workers of 200 ms on virtual threads. Parallel Consumer has as many platform threads. */
public final class VirtualThreadsRow {

    private static final int WORKERS = 1000;
    private static final int COST = 200;
    private static final int CALLS_EACH = 15;
    private static final Drain DRAIN = new Drain(Duration.ofSeconds(5));

    private VirtualThreadsRow() {}

    public static void run(Bench bench) {
        Seat seat = bench.seat(Load.of(3, WORKERS * CALLS_EACH).costing(COST));
        Match all = Match.of(bench, "1,000 workers", service(WORKERS), seat, WORKERS, Duration.ZERO);
        // The first start in this JVM, as in a service that has just been deployed.
        Drain.Result cold = all.workers().run(DRAIN);
        Match match = all.withBestPeer(Rounds.once(DRAIN, all.peers()));
        Rounds<Drain.Result> rounds = Rounds.interleaved(3, DRAIN, match.contenders());
        Contender tenth = new Contender("100 workers", service(WORKERS / 10), seat);
        Drain.Result few = Rounds.interleaved(2, new Drain(Duration.ofSeconds(1)), List.of(tenth))
                .results()
                .get(tenth)
                .get(1);

        Report report = bench.report();
        double ideal = WORKERS * 1000.0 / COST;
        Spread ofIdeal = rounds.of(match.workers(), it -> it.rate() / ideal);
        Match.table(report, "workers over cost");
        match.row(report, rounds, ofIdeal);
        Match.steadyTable(report);
        match.steadyRow(report, rounds, ideal);
        int threads = (int) rounds.of(match.workers(), Drain.Result::threads).median();
        report.table("", "Seconds to the first call", "Platform threads added");
        report.row("1,000 workers, the JVM's first listener", cold.startSeconds(), cold.threads());
        report.row(
                match.name(),
                rounds.of(match.workers(), Drain.Result::startSeconds).median(),
                threads);
        report.row(tenth.name(), few.startSeconds(), few.threads());
        report.row(
                "Parallel Consumer",
                rounds.of(match.peer(), Drain.Result::startSeconds).median(),
                (int) rounds.of(match.peer(), Drain.Result::threads).median());
        report.atLeast("0.9 of workers over cost", ofIdeal, 0.9);
        report.goal("Starts in 5 s", cold.startSeconds(), cold.startSeconds() <= 5);
        report.goal(
                "No more platform threads for 1,000 workers than for 100",
                threads + " and " + few.threads(),
                threads <= few.threads());
    }

    private static Service service(int workers) {
        return new Service(
                Service.Mode.PROTECT,
                Map.of("kafka.watchdog.workers", workers, "spring.threads.virtual.enabled", true));
    }
}
