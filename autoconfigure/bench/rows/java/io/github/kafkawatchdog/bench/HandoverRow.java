package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.PeerOptions;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;

/** How long a new member waits for its first record while another is in a batch of 500 records at 150 ms. */
final class HandoverRow {

    private HandoverRow() {}

    static void run(Bench bench) {
        Seat eager = bench.seat(Load.of(2, 6000).costing(150));
        Map<String, Seat> protocols = new LinkedHashMap<>();
        protocols.put("eager", eager);
        protocols.put(
                "cooperative", eager.with("partition.assignment.strategy", CooperativeStickyAssignor.class.getName()));
        protocols.put("consumer", eager.with("group.protocol", "consumer"));

        // Each contender, and the stock one that it is compared with.
        Map<Contender, Contender> bases = new LinkedHashMap<>();
        protocols.forEach((protocol, seat) -> {
            Contender stock = new Contender("Stock at 500, " + protocol, bench.stock(), seat);
            bases.put(stock, stock);
            bases.put(new Contender("Watchdog, record listener, " + protocol, bench.watchdog(), seat), stock);
            bases.put(
                    new Contender("Watchdog, batch listener, " + protocol, bench.watchdog(), seat.inBatches()), stock);
            if (seat == eager) {
                bases.put(stock.twin(), stock);
                bases.put(Contender.stock(bench.stock(), seat, 50), stock);
                bases.put(Contender.stock(bench.stock(), seat, 1), stock);
                bases.put(new Contender("Parallel Consumer", bench.peer(new PeerOptions(16, 10_000)), seat), stock);
            }
        });
        // The head starts fall at different points between two heartbeats.
        Rounds<Outcome> rounds = Rounds.overlapping(
                3,
                Duration.ofSeconds(10),
                round -> Trial.handover(Duration.ofSeconds(4 + round)),
                List.copyOf(bases.keySet()));
        Report report = bench.report();
        report.table("", "Seconds", "Of stock's at 500");
        bases.forEach((each, stock) -> {
            Spread ratio = rounds.ratio(each, stock, Outcome::seconds);
            report.row(each.name(), rounds.of(each, Outcome::seconds), ratio);
            if (each.runner() == bench.watchdog()) {
                report.goal(each.name() + ": a tenth of stock's wait", ratio, ratio.median() <= 0.1);
            }
        });
    }
}
