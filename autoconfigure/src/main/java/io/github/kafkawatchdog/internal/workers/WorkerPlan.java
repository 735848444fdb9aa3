package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import java.time.Duration;

/**
 * How one consumer's workers run.
 *
 * @param stopWait how long a stop or a pause waits for calls in flight
 * @param acknowledgesLater whether a container pauses between calls to wait for acknowledgments
 * @param commitsPastMarkers whether an idle partition's commit moves past transaction markers
 */
public record WorkerPlan(
        int workers,
        Order order,
        Delivery delivery,
        ClientSettings client,
        Duration stopWait,
        boolean acknowledgesLater,
        boolean commitsPastMarkers) {

    /** How long a rebalance waits for calls in flight. The group allows the interval, from when it began. */
    public Duration revokeWait() {
        return client.interval().dividedBy(2);
    }

    /** What one poll of a worker returns. */
    public enum Delivery {
        /** One record, since its acknowledgment may come late or be rolled back. */
        SINGLE,
        /** Records that the worker takes one by one, committing each before the next. The rest can be taken back. */
        ONE_BY_ONE,
        /** Records for one call. */
        BATCH
    }
}
