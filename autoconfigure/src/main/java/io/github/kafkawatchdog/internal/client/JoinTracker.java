package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.jspecify.annotations.Nullable;

/**
 * Whether a member is in the middle of a rebalance. The client does not say, so it is inferred from callbacks, refused
 * commits and a metric. Written by whichever thread is inside the client; any thread may read it.
 */
public final class JoinTracker {

    private final ClientMetrics metrics;
    private final boolean classic;
    private volatile boolean joining;
    private boolean member;
    private boolean secondRoundFollows;
    private int generation = -1;
    private long joinsWhenAssigned;
    private long rounds;

    public JoinTracker(ClientMetrics metrics, ClientSettings settings) {
        this.metrics = metrics;
        this.classic = settings.isClassic();
    }

    public boolean isJoining() {
        return joining;
    }

    /** Like {@link #isJoining}, but also asks the client whether a join has been answered and awaits its sync. */
    public boolean checkJoining() {
        if (!joining && member && classic && metrics.joinsAnswered() > joinsWhenAssigned) {
            joining = true;
        }
        return joining;
    }

    /** Counts the rebalances that have ended. */
    public long round() {
        return rounds;
    }

    /** A commit that was sent in this round has met a {@link RebalanceInProgressException}. */
    public void commitRefused(long round) {
        if (round == rounds && member && classic) {
            joining = true;
        }
    }

    /** Under {@code group.protocol=consumer} too, the broker waits until the assigned callback has run. */
    public void revoked(@Nullable ConsumerGroupMetadata membership) {
        joining = member;
        // A cooperative member gives partitions up at the end of one round, and starts another to pass them on.
        secondRoundFollows = joining && classic && membership != null && membership.generationId() != generation;
    }

    public void assigned(@Nullable ConsumerGroupMetadata membership) {
        member = true;
        rounds++;
        joining = secondRoundFollows;
        secondRoundFollows = false;
        generation = membership != null ? membership.generationId() : generation;
        joinsWhenAssigned = metrics.joinsAnswered();
    }

    /** The member has lost its partitions, unsubscribed or closed. */
    public void left() {
        member = false;
        joining = false;
        secondRoundFollows = false;
    }
}
