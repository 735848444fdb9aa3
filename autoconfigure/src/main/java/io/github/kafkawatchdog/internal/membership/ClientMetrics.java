package io.github.kafkawatchdog.internal.membership;

import java.time.Duration;
import java.util.Map;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.jspecify.annotations.Nullable;

/** The client's own metrics that tell of its coordinator. Any thread may read them, without the consumer's lock. */
public final class ClientMetrics {

    private static final String COORDINATOR = "consumer-coordinator-metrics";

    private final @Nullable Metric heartbeats;
    private final @Nullable Metric lastSent;
    private final @Nullable Metric joins;
    private final @Nullable Metric rebalanceTime;
    private final @Nullable Metric closes;
    private final String clientId;

    public ClientMetrics(Map<MetricName, ? extends Metric> metrics) {
        heartbeats = find(metrics, COORDINATOR, "heartbeat-total");
        lastSent = find(metrics, COORDINATOR, "last-heartbeat-seconds-ago");
        joins = find(metrics, COORDINATOR, "join-total");
        rebalanceTime = find(metrics, COORDINATOR, "rebalance-latency-total");
        closes = find(metrics, "consumer-metrics", "connection-close-total");
        clientId = closes != null ? closes.metricName().tags().getOrDefault("client-id", "unknown") : "unknown";
    }

    public String clientId() {
        return clientId;
    }

    /** False for a mock, and for a consumer without a group. */
    boolean hasHeartbeats() {
        return heartbeats != null;
    }

    long heartbeatsAnswered() {
        return read(heartbeats);
    }

    /** In whole seconds, rounded down. */
    Duration sinceHeartbeatSent() {
        return Duration.ofSeconds(read(lastSent));
    }

    long joinsAnswered() {
        return read(joins);
    }

    Duration timeInRebalances() {
        return Duration.ofMillis(read(rebalanceTime));
    }

    long connectionsClosed() {
        return read(closes);
    }

    private static long read(@Nullable Metric metric) {
        return metric != null && metric.metricValue() instanceof Number number ? number.longValue() : 0;
    }

    private static @Nullable Metric find(Map<MetricName, ? extends Metric> metrics, String group, String name) {
        return metrics.values().stream()
                .filter(it -> it.metricName().name().equals(name)
                        && it.metricName().group().equals(group))
                .findAny()
                .orElse(null);
    }
}
