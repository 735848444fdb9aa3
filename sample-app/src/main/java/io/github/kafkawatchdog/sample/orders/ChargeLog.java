package io.github.kafkawatchdog.sample.orders;

import java.util.BitSet;

/** The sample's own count of what happened. Nothing in it comes from the watchdog. */
public final class ChargeLog {

    /** No more orders than this are placed, which bounds the charges at a bit for each. */
    public static final int MAX_ORDERS = 100_000_000;

    private final BitSet handled = new BitSet();
    private int distinct;
    private long repeated;
    private int evictions;

    /**
     * The totals so far.
     *
     * @param handled orders that reached the downstream
     * @param repeated calls for an order that had reached it before
     * @param evictions times that the Kafka client reported an instance's partitions as lost
     */
    public record Count(int handled, long repeated, int evictions) {}

    public synchronized void handled(int order) {
        if (handled.get(order)) {
            repeated++;
        } else {
            handled.set(order);
            distinct++;
        }
    }

    public synchronized void evicted() {
        evictions++;
    }

    public synchronized boolean hasHandled(int order) {
        return handled.get(order);
    }

    public synchronized Count count() {
        return new Count(distinct, repeated, evictions);
    }
}
