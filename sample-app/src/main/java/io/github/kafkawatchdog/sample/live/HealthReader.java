package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.sample.live.PageState.HealthProblem;
import io.github.kafkawatchdog.sample.live.PageState.Reading;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.health.actuate.endpoint.CompositeHealthDescriptor;
import org.springframework.boot.health.actuate.endpoint.HealthDescriptor;
import org.springframework.boot.health.actuate.endpoint.HealthEndpoint;
import org.springframework.boot.health.actuate.endpoint.IndicatedHealthDescriptor;
import org.springframework.boot.health.contributor.Status;
import org.springframework.stereotype.Component;

/** Reads the service's health, and the reasons for it, from Boot's endpoint and the watchdog's bean and meters. */
@Component
class HealthReader {

    private final KafkaWatchdog watchdog;
    private final HealthEndpoint endpoint;
    private final MeterRegistry meters;

    /** The status of {@code /actuator/health}, the reasons for it, and the watchdog's reading of each instance. */
    record Snapshot(String status, List<HealthProblem> problems, Map<String, Reading> readings) {}

    HealthReader(KafkaWatchdog watchdog, HealthEndpoint endpoint, MeterRegistry meters) {
        this.watchdog = watchdog;
        this.endpoint = endpoint;
        this.meters = meters;
    }

    Snapshot read() {
        HealthDescriptor health = endpoint.health();
        List<HealthProblem> problems = new ArrayList<>();
        Map<String, Reading> readings = new HashMap<>();
        for (ConsumerReport report : watchdog.consumers()) {
            String instance = report.id().client();
            readings.put(instance, reading(report));
            for (Finding finding : report.findings()) {
                problems.add(new HealthProblem(finding.problem().label(), instance, finding.detail()));
            }
        }
        if (health instanceof CompositeHealthDescriptor composite) {
            Objects.requireNonNullElse(composite.getComponents(), Map.<String, HealthDescriptor>of())
                    .forEach((name, contributor) -> {
                        // The watchdog's problems are listed above, by instance.
                        if (!name.startsWith("kafkaWatchdog") && !Status.UP.equals(contributor.getStatus())) {
                            problems.add(new HealthProblem(name, null, detail(contributor)));
                        }
                    });
        }
        return new Snapshot(health.getStatus().getCode(), problems, readings);
    }

    /** The number of workers in force, over all instances; null if none has workers. */
    @Nullable
    Integer workers() {
        return meters.find("kafka.watchdog.workers.limit").gauges().stream()
                .map(Gauge::value)
                .filter(Double::isFinite)
                .map(Double::intValue)
                .reduce(Integer::sum)
                .orElse(null);
    }

    private static String detail(HealthDescriptor contributor) {
        return contributor instanceof IndicatedHealthDescriptor indicated
                        && indicated.getDetails().get("problem") instanceof String problem
                ? problem
                : "It is " + contributor.getStatus() + ". See /actuator/health.";
    }

    private static Reading reading(ConsumerReport report) {
        ConsumerReport.Gap gap = report.gap();
        return new Reading(
                share(gap.current(), gap.limit()),
                share(gap.uncut(), gap.limit()),
                share(gap.warnAt(), gap.limit()),
                gap.limit().toMillis(),
                report.condition().name(),
                report.findings().stream()
                        .map(finding -> finding.problem().label())
                        .toList(),
                report.group().state() == GroupState.EVICTED);
    }

    private static double share(Duration part, Duration whole) {
        return (double) part.toMillis() / whole.toMillis();
    }
}
