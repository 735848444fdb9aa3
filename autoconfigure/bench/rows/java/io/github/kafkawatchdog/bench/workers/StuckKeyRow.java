package io.github.kafkawatchdog.bench.workers;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Spread;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** What the size of a backlog behind one stuck key does to memory, and to the other partitions. */
public final class StuckKeyRow {

    private static final int WORKERS = 16;
    private static final int OTHERS = 300_000;
    private static final int[] BACKLOGS = {100_000, 1_000_000};
    private static final BehindStuckKey TRIAL = new BehindStuckKey(OTHERS, Duration.ofSeconds(3));

    private StuckKeyRow() {}

    public static void run(Bench bench) {
        Service service = bench.workers(WORKERS);
        Map<Contender, Integer> workers = new LinkedHashMap<>();
        Map<Contender, Integer> peers = new LinkedHashMap<>();
        for (int backlog : BACKLOGS) {
            // Keys that are not multiples of 3 go to partitions 1 and 2.
            Load load = Load.of(3, OTHERS + backlog).sized(200).keyed(i -> i < OTHERS ? 3 * i + 1 + i % 2 : 0);
            Seat seat = bench.seat(load).with("fetch.max.wait.ms", 20);
            workers.put(new Contender("Workers", service, seat), backlog);
            for (int buffer : new int[] {10_000, 2_000_000}) {
                String name = "Parallel Consumer, buffer of " + Report.text(buffer);
                peers.put(new Contender(name, bench.peer(new PeerOptions(WORKERS, buffer)), seat), backlog);
            }
        }
        List<Contender> pair = List.copyOf(workers.keySet());
        Rounds.interleaved(2, TRIAL, pair);
        Rounds<BehindStuckKey.Result> rounds = Rounds.interleaved(7, TRIAL, pair);
        Rounds<BehindStuckKey.Result> peerRounds = Rounds.interleaved(1, TRIAL, List.copyOf(peers.keySet()));

        Report report = bench.report();
        report.table("", "Backlog", "Heap, MB", "Others handled of " + Report.text(OTHERS), "Others, µs a record");
        workers.forEach((each, backlog) -> row(report, rounds, each, backlog));
        peers.forEach((each, backlog) -> row(report, peerRounds, each, backlog));
        Spread heap = rounds.ratio(pair.get(1), pair.get(0), BehindStuckKey.Result::heapMb);
        Spread time = rounds.ratio(pair.get(1), pair.get(0), BehindStuckKey.Result::microsEach);
        report.goal("Ten times the backlog takes the same memory, within a tenth", heap, heap.median() <= 1.1);
        report.goal("And the same time a record for the other partitions, within a tenth", time, time.median() <= 1.1);
    }

    private static void row(Report report, Rounds<BehindStuckKey.Result> rounds, Contender each, int backlog) {
        report.row(
                each.name(),
                backlog,
                rounds.of(each, BehindStuckKey.Result::heapMb).median(),
                (int) rounds.of(each, BehindStuckKey.Result::handled).median(),
                rounds.of(each, BehindStuckKey.Result::microsEach).median());
    }
}
