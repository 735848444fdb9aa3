package io.github.kafkawatchdog.internal.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The client's own metrics that tell of its coordinator and its fetches. Any thread may read them, without the consumer's lock.
 *
 * <p>Each is looked up until it is found: under {@code group.protocol=consumer}, the client's background thread may
 * register it after the consumer was made.
 */
public final class ClientMetrics {

    private static final String COORDINATOR = "consumer-coordinator-metrics";
    private static final String CLIENT_ID = "client-id";

    private final Map<MetricName, ? extends Metric> metrics;
    private final Map<String, Metric> found = new ConcurrentHashMap<>();
    private final Map<String, String> tags;

    /** Takes the live view that {@code Consumer.metrics()} returns. */
    public ClientMetrics(Map<MetricName, ? extends Metric> metrics) {
        this.metrics = metrics;
        this.tags = metrics.keySet().stream()
                .map(MetricName::tags)
                .filter(it -> it.containsKey(CLIENT_ID))
                .findAny()
                .map(it -> Map.of(CLIENT_ID, it.get(CLIENT_ID)))
                .orElse(Map.of());
    }

    public String clientId() {
        return tags.getOrDefault(CLIENT_ID, "unknown");
    }

    /** False for a mock, and for a consumer without a group. */
    public boolean hasHeartbeats() {
        return find(COORDINATOR, "heartbeat-total") != null;
    }

    public long heartbeatsAnswered() {
        return read(COORDINATOR, "heartbeat-total");
    }

    /** In whole seconds, rounded down. */
    public Duration sinceHeartbeatSent() {
        return Duration.ofSeconds(read(COORDINATOR, "last-heartbeat-seconds-ago"));
    }

    public long joinsAnswered() {
        return read(COORDINATOR, "join-total");
    }

    public Duration timeInRebalances() {
        return Duration.ofMillis(read(COORDINATOR, "rebalance-latency-total"));
    }

    public long connectionsClosed() {
        return read("consumer-metrics", "connection-close-total");
    }

    /** How far the partition's position was past the start of its log when records of it were last returned. */
    public @Nullable Long recordsLead(TopicPartition partition) {
        return read("records-lead", partition);
    }

    /** How far it was short of the end of its log then. Records that the client has returned do not count. */
    public @Nullable Long recordsLag(TopicPartition partition) {
        return read("records-lag", partition);
    }

    private @Nullable Long read(String name, TopicPartition partition) {
        // Client 3.9 replaces the dots in a topic's name, and 4.x is giving that up.
        for (String topic : List.of(partition.topic(), partition.topic().replace('.', '_'))) {
            Map<String, String> own = new HashMap<>(tags);
            own.put("topic", topic);
            own.put("partition", String.valueOf(partition.partition()));
            Metric metric = metrics.get(new MetricName(name, "consumer-fetch-manager-metrics", "", own));
            if (metric != null && metric.metricValue() instanceof Number records) {
                return records.longValue();
            }
        }
        return null;
    }

    private long read(String group, String name) {
        Metric metric = find(group, name);
        return metric != null && metric.metricValue() instanceof Number number ? number.longValue() : 0;
    }

    private @Nullable Metric find(String group, String name) {
        Metric metric = found.get(name);
        return metric != null
                ? metric
                : found.computeIfAbsent(name, missing -> metrics.get(new MetricName(name, group, "", tags)));
    }
}
