package io.github.kafkawatchdog.internal.health;

import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** One health check's result, for an adapter to put in its Boot line's types. */
public record HealthSummary(Condition condition, Map<String, Object> details) {

    /** Every problem counts. */
    public static HealthSummary overall(ConsumerRegistry registry) {
        List<ConsumerReport> reports = registry.reports();
        Map<String, Object> details = new LinkedHashMap<>();
        if (!registry.settingsByListener().anyEnabled()) {
            details.put("enabled", false);
        }
        details.put("consumers", reports.stream().map(EndpointViews::health).toList());
        List<Unwatched> unwatched = registry.unwatched();
        if (!unwatched.isEmpty()) {
            details.put("unwatched", unwatched.stream().map(EndpointViews::of).toList());
        }
        return new HealthSummary(worst(reports), details);
    }

    /** Only what a restart would cure counts. */
    public static HealthSummary liveness(ConsumerRegistry registry) {
        List<ConsumerReport> lost = registry.reports().stream()
                .filter(it -> it.condition() == Condition.DOWN
                        && it.findings().stream().anyMatch(Finding::restartHelps))
                .toList();
        return new HealthSummary(
                worst(lost),
                lost.isEmpty()
                        ? Map.of()
                        : Map.of(
                                "consumers",
                                lost.stream().map(EndpointViews::health).toList()));
    }

    private static Condition worst(List<ConsumerReport> reports) {
        return reports.stream()
                .map(ConsumerReport::condition)
                .max(Comparator.naturalOrder())
                .orElse(Condition.UP);
    }
}
