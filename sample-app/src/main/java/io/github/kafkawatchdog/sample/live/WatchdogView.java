package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.sample.live.PageState.DepartureRow;
import io.github.kafkawatchdog.sample.live.PageState.Reading;
import java.time.Duration;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.springframework.stereotype.Component;

/** The only code in the sample that knows the watchdog. It reads the public bean, for the page. */
@Component
class WatchdogView {

    private static final int MAX_DEPARTURES = 50;

    private final KafkaWatchdog watchdog;

    WatchdogView(KafkaWatchdog watchdog) {
        this.watchdog = watchdog;
    }

    Map<String, Reading> readings() {
        Map<String, Reading> readings = new HashMap<>();
        watchdog.consumers().forEach(report -> readings.put(report.id().client(), reading(report)));
        return readings;
    }

    private static Reading reading(ConsumerReport report) {
        ConsumerReport.Gap gap = report.gap();
        return new Reading(
                share(gap.current(), gap.limit()),
                share(gap.uncut(), gap.limit()),
                share(gap.warnAt(), gap.limit()),
                report.condition().name(),
                report.findings().stream()
                        .map(finding -> finding.problem().label())
                        .toList());
    }

    private static double share(Duration part, Duration whole) {
        return (double) part.toMillis() / whole.toMillis();
    }

    List<DepartureRow> departures() {
        return watchdog.history().stream()
                .filter(Departure.class::isInstance)
                .map(Departure.class::cast)
                .sorted(Comparator.comparing(Departure::at).reversed())
                .limit(MAX_DEPARTURES)
                .map(departure -> new DepartureRow(
                        departure.at().toEpochMilli(),
                        departure.consumer().client(),
                        departure.cause().label(),
                        departure.evidence()))
                .toList();
    }
}
