package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.settings.Order;
import java.time.Duration;

/**
 * How one consumer's workers run.
 *
 * @param mostInAPoll {@code max.poll.records}, which also bounds a worker's batch
 * @param revokeWait how long a rebalance waits for calls in flight
 * @param stopWait how long a stop or a pause does
 * @param commitsPastMarkers whether an idle partition's commit moves past transaction markers
 */
public record WorkerPlan(
        int workers,
        Order order,
        Delivery delivery,
        int mostInAPoll,
        Duration revokeWait,
        Duration stopWait,
        boolean commitsPastMarkers) {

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
