package io.github.kafkawatchdog.internal.membership;

import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.report.ConsumerId;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Times rebalance rounds and remembers what started them. Guarded by the {@link Membership} that owns it. */
final class RebalanceTimer {

    static final String UNKNOWN = "unknown";

    private final ClientMetrics metrics;
    private @Nullable String trigger;
    private long begunAt;
    private boolean followUp;
    private @Nullable DepartureCause departure;

    private Duration clientTimeAtEnd = Duration.ZERO;

    RebalanceTimer(ClientMetrics metrics) {
        this.metrics = metrics;
    }

    /** The first sign of a round starts it; later ones change nothing. */
    void begin(long now, String why) {
        if (trigger == null) {
            trigger = why;
            begunAt = now;
        }
    }

    void departed(DepartureCause departureCause) {
        departure = departureCause;
        trigger = null;
        followUp = false;
    }

    void followUp(boolean follows) {
        followUp = follows;
    }

    boolean hasFollowUp() {
        return followUp;
    }

    Rebalance end(ConsumerId id, int generation, List<TopicPartition> assignment, long now) {
        // A cooperative round may give no sign until it ends. The classic client has timed it by then.
        Duration clientTime = metrics.timeInRebalances();
        Duration byClient = metrics.joinsAnswered() > 0 ? clientTime.minus(clientTimeAtEnd) : Duration.ZERO;
        Duration bySigns = Duration.ofNanos(trigger != null ? now - begunAt : 0);
        Rebalance rebalance = new Rebalance(
                id,
                Instant.now(),
                bySigns.compareTo(byClient) > 0 ? bySigns : byClient,
                departure != null
                        ? "return after " + departure.cause().label()
                        : Objects.requireNonNullElse(trigger, UNKNOWN),
                generation,
                assignment,
                departure != null ? Duration.ofNanos(now - departure.since()) : null);
        clientTimeAtEnd = clientTime;

        departure = null;
        trigger = null;
        if (followUp) {
            begin(now, "handing revoked partitions to their new owners");
            followUp = false;
        }
        return rebalance;
    }
}
