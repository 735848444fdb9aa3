package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.CountingDeserializer;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Counts from outside what the watchdog holds: the records that were deserialized and have not reached the listener. */
final class HeldRow {

    private static final int RECORDS = 45_000;

    private HeldRow() {}

    static void run(Bench bench) {
        Map<Contender, Integer> pollSizes = new LinkedHashMap<>();
        for (int partitions : new int[] {48, 480}) {
            Seat seat = CountingDeserializer.in(
                    bench.seat(Load.of(partitions, RECORDS).costing(1)));
            for (int perPoll : new int[] {2000, 20_000}) {
                String name = partitions + " partitions, " + Report.text(perPoll) + " a poll";
                pollSizes.put(new Contender(name, bench.watchdog(), seat.perPoll(perPoll)), perPoll);
            }
        }
        Rounds<Outcome> rounds =
                Rounds.once(Trial.drain(Duration.ofSeconds(90), Duration.ZERO), List.copyOf(pollSizes.keySet()));
        Report report = bench.report();
        report.table("", "Most held", "Handled of " + Report.text(RECORDS), "Deserialized");
        double mostPolls = 0;
        for (Contender each : pollSizes.keySet()) {
            Outcome outcome = rounds.first(each);
            report.row(each.name(), outcome.mostAhead(), outcome.distinct(), outcome.deserialized());
            mostPolls = Math.max(mostPolls, (double) outcome.mostAhead() / pollSizes.get(each));
        }
        report.goal("At most one poll held", mostPolls, mostPolls <= 1);
    }
}
