package io.github.kafkawatchdog.internal.keepalive;

import java.util.Map;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.jspecify.annotations.Nullable;

/** Times the silence of a client's heartbeats, from a metric that needs no lock. For one thread. */
final class HeartbeatSilence {

    private final @Nullable Metric answers;
    private @Nullable Object answered;
    private long answeredAt;

    HeartbeatSilence(Map<MetricName, ? extends Metric> metrics) {
        this.answers = metrics.values().stream()
                .filter(metric -> metric.metricName().name().equals("heartbeat-total"))
                .findAny()
                .orElse(null);
    }

    /** Counts from the last call that saw a new answer, so it must be called regularly. */
    long silence(long now) {
        Object count = answers != null ? answers.metricValue() : null;
        if (count == null || !count.equals(answered)) {
            answered = count;
            answeredAt = now;
        }
        return now - answeredAt;
    }
}
