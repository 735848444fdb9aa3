package io.github.kafkawatchdog.sample.orders;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** Which orders have reached the downstream, by id. Nothing in it comes from the watchdog. */
public final class ChargeLog {

    /** No more orders than this are placed, which bounds each bit set. */
    public static final int MAX_ORDERS = 100_000_000;

    private final BitSet handled = new BitSet();

    /** For each strategy, the orders whose latest call was made under it. */
    private final Map<String, BitSet> lastCalled = new HashMap<>();

    private final Map<String, Long> repeatedAfter = new HashMap<>();
    private int distinct;

    /**
     * The totals so far.
     *
     * @param handled orders that reached the downstream
     * @param repeatedAfter calls for an order that had reached it before, by the strategy of that earlier call. It is
     *     the earlier call whose offset was not committed, so its strategy caused the repeat.
     */
    public record Totals(int handled, Map<String, Long> repeatedAfter) {

        public long repeated() {
            return repeatedAfter.values().stream().mapToLong(Long::longValue).sum();
        }
    }

    public synchronized void record(int order, String strategy) {
        if (!handled.get(order)) {
            handled.set(order);
            distinct++;
        }
        lastCalled.forEach((earlier, orders) -> {
            if (orders.get(order)) {
                orders.clear(order);
                repeatedAfter.merge(earlier, 1L, Long::sum);
            }
        });
        lastCalled.computeIfAbsent(strategy, key -> new BitSet()).set(order);
    }

    public synchronized boolean hasHandled(int order) {
        return handled.get(order);
    }

    /** The ids below {@code end} that have not reached the downstream. */
    public synchronized int[] unhandledBelow(int end) {
        return IntStream.iterate(handled.nextClearBit(0), id -> id < end, id -> handled.nextClearBit(id + 1))
                .toArray();
    }

    public synchronized Totals totals() {
        return new Totals(distinct, Map.copyOf(repeatedAfter));
    }
}
