package io.github.kafkawatchdog.bench.dependency;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import java.util.List;
import java.util.Random;

/** One call in 100 takes 2 s, and the backlog outlasts the measurement, so the last slow call counts for nothing. */
public final class SlowCallsRow {

    private static final int WORKERS = 16;
    private static final int RECORDS = 30_000;

    private SlowCallsRow() {}

    public static void run(Bench bench) {
        int[] keys = new Random(1).ints(RECORDS, 0, 1000).toArray();
        Seat seat = bench.seat(
                Script.backlog(3, RECORDS).keyed(i -> keys[i]).costing(i -> i % 100 == 50 ? 2000 : Script.COST));
        List<Contender> contenders = List.of(
                new Contender("Workers", bench.workers(WORKERS), seat),
                new Contender("Parallel Consumer", bench.peer(new PeerOptions(WORKERS, 0)), seat));
        Rounds<Timeline> rounds =
                Rounds.once(Script.of(Dependency.Kind.QUEUES, Phase.of(15, Phase.UNLIMITED)), contenders);

        Report report = bench.report();
        report.table("", "Calls at once, of " + WORKERS);
        contenders.forEach(
                each -> report.row(each.name(), rounds.first(each).phase(0, 3).meanAtOnce() / WORKERS));
    }
}
