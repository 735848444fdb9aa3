package io.github.kafkawatchdog.sample;

import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.SlowDownstream;
import java.time.Duration;
import org.springframework.boot.context.properties.ConfigurationProperties;

/**
 * The sample's own settings. Their defaults are in {@code application.yaml}.
 *
 * @param live whether to stay running instead of replaying
 * @param instances how many instances start
 * @param latency how long one downstream call takes
 * @param slowLatency how long one call takes in the replay's runs with a slow downstream
 * @param interval the consumers' {@code max.poll.interval.ms}
 * @param orders the backlog that each run of the replay meets
 * @param patience when the replay gives up on a run
 * @param rate how many orders arrive a second when live, and in the replay's runs with a slow downstream or an outage
 * @param strategy what the instances start with when live
 */
@ConfigurationProperties("sample")
public record SampleProperties(
        boolean live,
        int instances,
        Duration latency,
        Duration slowLatency,
        Duration interval,
        int orders,
        Duration patience,
        int rate,
        Strategy strategy) {

    public SampleProperties {
        check("instances", instances, 2, Deployment.MAX_INSTANCES, "");
        check("latency", latency.toMillis(), 0, SlowDownstream.MAX_LATENCY_MILLIS, " ms");
        check("slow-latency", slowLatency.toMillis(), 0, SlowDownstream.MAX_LATENCY_MILLIS, " ms");
        check("interval", interval.toMillis(), 1000, 3_600_000, " ms");
        check("orders", orders, 1, ChargeLog.MAX_ORDERS, "");
        check("patience", patience.toMillis(), 1000, 3_600_000, " ms");
        check("rate", rate, 0, 10_000, "");
    }

    private static void check(String name, long value, long min, long max, String unit) {
        if (value < min || value > max) {
            throw new IllegalArgumentException(
                    "sample.%s must be from %d to %d%s, but is %d%s".formatted(name, min, max, unit, value, unit));
        }
    }
}
