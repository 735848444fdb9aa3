package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.settings.ClientSettings;

/**
 * Says until when this member's partitions are surely its own. Workers could otherwise go on through the buffer long after
 * it has been dropped, beside the next owner. Used on the pump's thread.
 */
final class GroupContact {

    private final ClientMetrics metrics;
    private final long interval;
    private final long silence;
    private long heartbeats;
    private long answeredAt;
    private long polledAt;
    private boolean member;

    GroupContact(ClientMetrics metrics, ClientSettings client, long now) {
        this.metrics = metrics;
        this.interval = client.interval().toNanos();
        this.silence =
                Math.max(client.session().toNanos() / 2, client.heartbeat().toNanos() * 3 / 2);
        this.answeredAt = this.polledAt = now;
    }

    /** A consumer that is assigned its partitions by hand never hears of a rebalance, and cannot lose them. */
    void rebalanced(long now) {
        member = true;
        answeredAt = polledAt = now;
    }

    void answered(long now) {
        answeredAt = now;
    }

    void polled(long now) {
        polledAt = now;
    }

    long polledAt() {
        return polledAt;
    }

    long ownsUntil(long now) {
        if (!member) {
            return now + interval;
        }
        long answered = metrics.heartbeatsAnswered();
        if (answered != heartbeats || !metrics.hasHeartbeats()) {
            heartbeats = answered;
            answeredAt = now;
        }
        return now + Math.min(polledAt + interval - now, answeredAt + silence - now);
    }
}
