package io.github.kafkawatchdog.internal.client;

import org.jspecify.annotations.Nullable;

/** What monitoring may read of a consumer, from any thread. Nothing here calls the client or waits. */
public interface ConsumerView {

    /** Records taken from the client and not delivered, as of the last poll. */
    int held();

    /** Offsets that were delivered and not committed. */
    long uncommitted();

    /** How many finished records the group's commits list beyond their offsets. Without the starter they are repeated. */
    long remembered();

    /** Whether the member is known to be in the middle of a rebalance. */
    boolean isJoining();

    /** The nanoseconds of the gap in progress that the owner has slept on purpose. */
    long sleep(long now);

    /** The nanoseconds that a call is estimated to cost however few records it gets. */
    long fixedCost();

    /** Returns null if no call of this consumer would be kept alive. */
    @Nullable
    KeepAliveStatus keepAlive();

    /** Returns null if the consumer's own thread calls the listener. */
    @Nullable
    WorkersView workers();
}
