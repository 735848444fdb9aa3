package io.github.kafkawatchdog.sample.orders;

import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;

/** Which orders the error handler has sent to the dead-letter topic. Nothing in it comes from the watchdog. */
public final class DeadLetters {

    private final BitSet orders = new BitSet();
    private final Map<String, Integer> byStrategy = new HashMap<>();

    /** Notes that a call failed, so that a strategy which then gives up nothing is listed with zero. */
    public synchronized void callFailed(String strategy) {
        byStrategy.putIfAbsent(strategy, 0);
    }

    public synchronized void add(int order, String strategy) {
        orders.set(order);
        byStrategy.merge(strategy, 1, Integer::sum);
    }

    public synchronized boolean contains(int order) {
        return orders.get(order);
    }

    public synchronized Map<String, Integer> byStrategy() {
        return Map.copyOf(byStrategy);
    }

    public synchronized int count() {
        return byStrategy.values().stream().mapToInt(Integer::intValue).sum();
    }
}
