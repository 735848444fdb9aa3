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

/** One health check's result, which an adapter turns into the types of Boot 3 or 4. */
public record HealthSummary(Condition condition, Map<String, Object> details) {

    /** The result of {@code kafkaWatchdog}, in which every problem counts. */
    public static HealthSummary overall(ConsumerRegistry registry) {
        List<ConsumerReport> reports = registry.reports();
        Map<String, Object> details = new LinkedHashMap<>();
        if (!registry.settingsByListener().anyEnabled()) {
            details.put("enabled", false);
        }
        details.put("consumers", reports.stream().map(ConsumerViews::brief).toList());
        List<Unwatched> unwatched = registry.unwatched();
        if (!unwatched.isEmpty()) {
            details.put(
                    "unwatched",
                    unwatched.stream().map(ConsumerViews::unwatched).toList());
        }
        Condition worst = worst(reports);
        boolean keepInService = worst == Condition.DEGRADED && ServiceDiscoveryPostProcessor.isCheckingHealth();
        return new HealthSummary(keepInService ? Condition.UP : worst, details);
    }

    /** The result of {@code kafkaWatchdogLiveness}, in which only what a restart would cure counts. */
    public static HealthSummary liveness(ConsumerRegistry registry) {
        List<ConsumerReport> needRestart = registry.reports().stream()
                .filter(it -> it.condition() == Condition.DOWN
                        && it.findings().stream().anyMatch(Finding::restartHelps))
                .toList();
        return new HealthSummary(
                worst(needRestart),
                needRestart.isEmpty()
                        ? Map.of()
                        : Map.of(
                                "consumers",
                                needRestart.stream().map(ConsumerViews::brief).toList()));
    }

    static Condition worst(List<ConsumerReport> reports) {
        return reports.stream()
                .map(ConsumerReport::condition)
                .max(Comparator.naturalOrder())
                .orElse(Condition.UP);
    }
}
