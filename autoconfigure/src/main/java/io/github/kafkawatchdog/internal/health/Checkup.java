package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.internal.consumer.Roster;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One health check's result, for an adapter to put in its Boot line's types. */
public record Checkup(Condition condition, Map<String, Object> details) {

    /** Every problem counts. */
    public static Checkup overall(Roster roster) {
        List<ConsumerReport> reports = roster.reports();
        Map<String, Object> details = new LinkedHashMap<>();
        if (!roster.tunings().anyEnabled()) {
            details.put("enabled", false);
        }
        details.put("consumers", reports.stream().map(Views::health).toList());
        List<Unwatched> unwatched = roster.unwatched();
        if (!unwatched.isEmpty()) {
            details.put("unwatched", unwatched.stream().map(Views::of).toList());
        }
        return new Checkup(worst(reports), details);
    }

    /** Only what a restart would cure counts. */
    public static Checkup liveness(Roster roster) {
        List<ConsumerReport> lost = roster.reports().stream()
                .filter(it -> it.condition() == Condition.DOWN
                        && it.findings().stream().anyMatch(Finding::restartHelps))
                .toList();
        return new Checkup(
                worst(lost),
                lost.isEmpty()
                        ? Map.of()
                        : Map.of("consumers", lost.stream().map(Views::health).toList()));
    }

    private static Condition worst(List<ConsumerReport> reports) {
        return reports.stream()
                .map(ConsumerReport::condition)
                .max(Comparator.naturalOrder())
                .orElse(Condition.UP);
    }
}
