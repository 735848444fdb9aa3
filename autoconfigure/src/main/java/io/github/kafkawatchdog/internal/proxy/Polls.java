package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.KeepAliveStatus;
import io.github.kafkawatchdog.internal.client.PollClock;
import io.github.kafkawatchdog.internal.settings.Plan;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;

/** One {@code poll()} of a bound consumer: ends the last batch, tells of what keep-alive met, and dispatches. */
final class Polls<K, V> {

    private final ConsumerParts<K, V> parts;
    private final ConsumerContext context;

    private final AtomicReference<@Nullable Plan> nextPlan = new AtomicReference<>();
    private volatile boolean subscribed;
    private boolean polling;

    Polls(ConsumerParts<K, V> parts) {
        this.parts = parts;
        this.context = parts.context;
    }

    ConsumerRecords<K, V> poll(Duration timeout, Function<Duration, ConsumerRecords<K, V>> fetch) {
        PollClock clock = context.clock();
        long now = context.ticker().nanos();
        long work = clock.gap(now) - clock.sleep(now);
        boolean overran = hasOverrun(now);
        polling = true;
        try {
            return parts.reporting.poll(
                    now, timeout, () -> endBatch(work, overran), () -> parts.dispatcher.poll(timeout, work, fetch));
        } catch (RuntimeException e) {
            parts.remembered.atAssignment.pollFailed(e);
            throw e;
        } finally {
            polling = false;
        }
    }

    private void endBatch(long work, boolean overran) {
        parts.dispatcher.endBatch(work, overran);
        if (parts.shared != null) {
            parts.shared.endGap();
        }
        followNextPlan();
        parts.retries.beforePoll();
    }

    /** Whether the client has gone without a poll for so long that the member may have lost its partitions. */
    private boolean hasOverrun(long now) {
        long limit = context.clientLimit();
        if (!subscribed || context.clock().gap(now) < limit) {
            return false;
        }
        KeepAliveStatus keepAlive = parts.keepAlive();
        return keepAlive == null || keepAlive.sinceLastPoll(now) >= limit;
    }

    private void followNextPlan() {
        Plan next = nextPlan.get() != null ? nextPlan.getAndSet(null) : null;
        if (next != null) {
            context.changePlan(next);
            parts.remembered.followPlan();
        }
    }

    /** Any thread may ask. The plan applies from the next poll. */
    void follow(Plan plan) {
        nextPlan.set(plan);
    }

    /** False under manual assignment, which has no group to be evicted from. */
    boolean isSubscribed() {
        return subscribed;
    }

    void subscribed(boolean isSubscribed) {
        subscribed = isSubscribed;
    }

    /** Whether the application is inside its poll, as opposed to leaving. */
    boolean isPolling() {
        return polling;
    }
}
