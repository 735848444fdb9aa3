package io.github.kafkawatchdog.bench.rig;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.Problem;
import java.io.Serializable;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * How early an eviction was warned of.
 *
 * @param seconds the age of the newest warning that stood when the member left; NaN if none did
 */
public record Notice(String cause, double seconds) implements Serializable {

    /** Returns one for each departure that was not graceful. */
    public static List<Notice> before(List<WatchdogEvent> events) {
        List<Notice> notices = new ArrayList<>();
        for (WatchdogEvent event : events) {
            if (event instanceof Departure departure && departure.cause() != Cause.GRACEFUL) {
                notices.add(before(departure, events));
            }
        }
        return notices;
    }

    private static Notice before(Departure departure, List<WatchdogEvent> events) {
        Instant left = departure.at().minus(departure.timeOutOfGroup());
        Map<Problem, Instant> standing = new EnumMap<>(Problem.class);
        for (WatchdogEvent event : events) {
            if (event.consumer().equals(departure.consumer()) && event.at().isBefore(left)) {
                if (event instanceof Warning warning && warning.problem() != Problem.PAST_LIMIT) {
                    standing.put(warning.problem(), warning.at());
                } else if (event instanceof Recovery recovery) {
                    standing.remove(recovery.problem());
                }
            }
        }
        double seconds = standing.values().stream()
                .mapToDouble(since -> Duration.between(since, left).toMillis() / 1e3)
                .min()
                .orElse(Double.NaN);
        return new Notice(departure.cause().label(), seconds);
    }

    /** The shortest warning, and the causes that were reported. */
    public static String summary(List<Notice> notices) {
        if (notices.isEmpty()) {
            return "";
        }
        double shortest = notices.stream().mapToDouble(Notice::seconds).min().orElseThrow();
        String causes = notices.stream().map(Notice::cause).distinct().collect(Collectors.joining(", "));
        return (Double.isNaN(shortest) ? "None" : Spread.digits(shortest)) + " (" + causes + ")";
    }
}
