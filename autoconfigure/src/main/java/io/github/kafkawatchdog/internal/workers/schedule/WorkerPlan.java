package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Settings;
import java.time.Duration;

/**
 * How one consumer's workers run.
 *
 * @param order the order to begin with. It becomes {@code PARTITION} if the listener turns out to need that.
 * @param commitsPastMarkers whether an idle partition's commit moves past transaction markers
 */
public record WorkerPlan(
        Settings settings,
        ClientSettings client,
        Order order,
        Listener listener,
        Waits waits,
        boolean commitsPastMarkers) {

    /**
     * What matters of the listener.
     *
     * @param seekAware whether it may queue a seek with the application's container during a call
     * @param maySeekAtAssignment whether it, or a rebalance listener, is in a position to
     * @param retryTopic whether it reads a retry topic of another listener
     */
    public record Listener(
            Delivery delivery, Acks acks, boolean seekAware, boolean maySeekAtAssignment, boolean retryTopic) {}

    /** How long a stop and a pause wait for the calls in flight, and a commit for the group. */
    public record Waits(Duration stop, Duration pause, Duration commit) {}

    /** What one poll of a worker returns. */
    public enum Delivery {
        /** One record, since its acknowledgment may come late or be rolled back. */
        SINGLE,
        /** Records that the worker takes one by one. The rest can be taken back. */
        ONE_BY_ONE,
        /** Records for one call. */
        BATCH
    }

    /** What finishes a record whose call has returned. */
    public enum Acks {
        AUTOMATIC,
        /** Its acknowledgment, or that of a later record of its partition on the same worker. */
        CUMULATIVE,
        /** Its own acknowledgment, as with {@code asyncAcks}. */
        INDIVIDUAL
    }

    /** With only a rate or an outage set, the listener need not be thread-safe. */
    public boolean isOneThread() {
        return !settings.autoWorkers() && settings.workers() == 1;
    }

    /** How long a rebalance waits for calls in flight. The group allows the interval, from when it began. */
    public Duration revokeWait() {
        return client.interval().dividedBy(2);
    }
}
