package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Table;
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
        Seat eager = new Seat(bench.cluster().fill(2, 6000, i -> 150));
        Map<String, Seat> protocols = new LinkedHashMap<>();
        protocols.put("eager", eager);
        protocols.put(
                "cooperative", eager.with("partition.assignment.strategy", CooperativeStickyAssignor.class.getName()));
        protocols.put("consumer", eager.with("group.protocol", "consumer"));

        // Each contender, and the stock one that it is compared with.
        Map<Contender, Contender> bases = new LinkedHashMap<>();
        protocols.forEach((protocol, seat) -> {
            Contender stock = Contender.of("Stock, 500 a poll, " + protocol, bench.stock(), seat);
            bases.put(stock, stock);
            bases.put(Contender.of("Watchdog, record listener, " + protocol, bench.watchdog(), seat), stock);
            bases.put(Contender.of("Watchdog, batch listener, " + protocol, bench.watchdog(), seat.inBatches()), stock);
            if (seat == eager) {
                bases.put(stock.twin(), stock);
                bases.put(Contender.stock(bench.stock(), seat, 50), stock);
                bases.put(Contender.stock(bench.stock(), seat, 1), stock);
                bases.put(Contender.peer(bench.peer(), seat), stock);
            }
        });
        // The head starts fall at different points between two heartbeats.
        Rounds rounds = Rounds.sideBySide(
                3, round -> Trial.handover(Duration.ofSeconds(4 + round)), List.copyOf(bases.keySet()));
        Table.head("A new member's wait", "", "Seconds", "Of stock's");
        bases.forEach((each, stock) ->
                Table.row(each.name(), rounds.of(each, Outcome::seconds), rounds.ratio(each, stock, Outcome::seconds)));
    }
}
