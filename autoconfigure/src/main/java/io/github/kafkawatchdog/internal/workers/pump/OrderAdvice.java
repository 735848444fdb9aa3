package io.github.kafkawatchdog.internal.workers.pump;

/** Words for a listener whose keys do not run side by side. */
public final class OrderAdvice {

    private OrderAdvice() {}

    public static String byPartition(String why) {
        return "workers run one call a partition at a time, because " + why + ". To run its keys side by side, set"
                + " order: key, once you have checked that it keeps no highest offset for a partition, and needs no"
                + " record of one key to be handled before a later one of another.";
    }
}
