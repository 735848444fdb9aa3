package io.github.kafkawatchdog.internal.client;

import org.jspecify.annotations.Nullable;

/**
 * What monitoring may read of a consumer, from any thread. Nothing here calls the client, waits or changes anything. Each
 * engine overrides what only it has.
 */
public class ConsumerView {

    private final ConsumerContext context;

    public ConsumerView(ConsumerContext context) {
        this.context = context;
    }

    /** Returns null before the first poll. */
    public PollClock.@Nullable Gap gap() {
        return context.clock().current();
    }

    /** The nanoseconds of the gap in progress that the owner has slept on purpose. */
    public long sleep(long now) {
        return context.clock().sleep(now);
    }

    /** Whether the member is known to be in the middle of a rebalance. */
    public boolean isJoining() {
        return context.joins().isJoining();
    }

    /** Records taken from the client and not delivered, as of the last poll. */
    public int held() {
        return 0;
    }

    /** Offsets that were delivered and not committed. */
    public long uncommitted() {
        return 0;
    }

    /** How many finished records the group's commits list beyond their offsets. Without the starter they are repeated. */
    public long remembered() {
        return 0;
    }

    /** The nanoseconds that a call is estimated to cost however few records it gets. */
    public long fixedCost() {
        return 0;
    }

    /** Returns null if no call of this consumer would be kept alive. */
    public @Nullable KeepAliveStatus keepAlive() {
        return null;
    }

    /** Returns null if the consumer's own thread calls the listener. */
    public @Nullable WorkersView workers() {
        return null;
    }
}
