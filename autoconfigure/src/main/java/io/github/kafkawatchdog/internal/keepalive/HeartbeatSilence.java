package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.client.ClientMetrics;

/** Times the silence of a client's heartbeats, from a metric that needs no lock. For one thread. */
final class HeartbeatSilence {

    private final ClientMetrics metrics;
    private long answered = -1;
    private long answeredAt;

    HeartbeatSilence(ClientMetrics metrics) {
        this.metrics = metrics;
    }

    /** Counts from the last call that saw a new answer, so it must be called regularly. */
    long silence(long now) {
        long count = metrics.heartbeatsAnswered();
        if (count != answered || !metrics.hasHeartbeats()) {
            answered = count;
            answeredAt = now;
        }
        return now - answeredAt;
    }
}
