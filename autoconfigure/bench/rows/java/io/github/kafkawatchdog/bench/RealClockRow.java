package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Contender;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Notice;
import io.github.kafkawatchdog.bench.rig.Outcome;
import io.github.kafkawatchdog.bench.rig.Rounds;
import io.github.kafkawatchdog.bench.rig.Seat;
import io.github.kafkawatchdog.bench.rig.Service;
import io.github.kafkawatchdog.bench.rig.Trial;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One poll of 320 s against the default interval of 300 s, with nothing scaled. */
final class RealClockRow {

    private RealClockRow() {}

    static void run(Bench bench) {
        Seat seat = bench.seat(Load.of(1, 2100).costing(160)).perPoll(2000).with("max.partition.fetch.bytes", 4 << 20);
        try (Service observed = new Service(Service.Mode.OBSERVE)) {
            Map<Contender, Service> services = new LinkedHashMap<>();
            services.put(new Contender("Stock", bench.stock(), seat), bench.stock());
            services.put(new Contender("`observe`", observed, seat), observed);
            services.put(new Contender("`protect`", bench.watchdog(), seat), bench.watchdog());
            Trial<Outcome> trial = Trial.drain(Duration.ofSeconds(345), Duration.ofSeconds(1));
            Rounds<Outcome> rounds = Rounds.once(trial, List.copyOf(services.keySet()));
            bench.report().table("", "Evictions", "Handled of 2,100", "Repeated", "Warning before the eviction, s");
            services.forEach((each, service) -> {
                Outcome outcome = rounds.first(each);
                bench.report()
                        .row(
                                each.name(),
                                outcome.evictions(),
                                outcome.distinct(),
                                outcome.repeats(),
                                Notice.summary(Notice.before(service.events())));
                if (service == bench.watchdog()) {
                    bench.report()
                            .goal(
                                    "No eviction in `protect`",
                                    outcome.evictions(),
                                    outcome.evictions() == 0
                                            && outcome.distinct()
                                                    == seat.source().records());
                }
            });
        }
    }
}
