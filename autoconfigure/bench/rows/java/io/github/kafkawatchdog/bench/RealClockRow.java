package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Notice;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Table;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One poll of 320 s against the default interval of 300 s, with nothing scaled. */
final class RealClockRow {

    private RealClockRow() {}

    static void run(Bench bench) {
        Seat seat = new Seat(bench.cluster().fill(1, 2100, i -> 160))
                .perPoll(2000)
                .with("max.partition.fetch.bytes", 4 << 20);
        try (Service observed = new Service(Service.Mode.OBSERVE)) {
            Map<Contender, Service> services = new LinkedHashMap<>();
            services.put(Contender.of("Stock", bench.stock(), seat), bench.stock());
            services.put(Contender.of("`observe`", observed, seat), observed);
            services.put(Contender.of("`protect`", bench.watchdog(), seat), bench.watchdog());
            Trial trial = Trial.drain(Duration.ofSeconds(345), Duration.ofSeconds(1));
            Rounds rounds = Rounds.sideBySide(1, round -> trial, List.copyOf(services.keySet()));
            Table.head(
                    "The real clock",
                    "",
                    "Evictions",
                    "Handled of 2100",
                    "Repeated",
                    "Warning before each eviction, s");
            services.forEach((each, service) -> {
                Outcome outcome = rounds.outcomes().get(each).get(0);
                Table.row(
                        each.name(),
                        outcome.evictions(),
                        outcome.distinct(),
                        outcome.repeats(),
                        Notice.before(service.events()));
            });
        }
    }
}
