package io.github.kafkawatchdog.sample.deployment;

import java.util.Arrays;
import java.util.Locale;

/** How an instance deals with the slow downstream. Each has a listener id, by which {@code application.yaml} sets it up. */
public enum Strategy {

    /** The listener calls the downstream, and the watchdog measures but does not intervene. */
    OBSERVED("orders-observed"),

    /** The same listener, with the watchdog's defaults. */
    PROTECTED("orders"),

    /** The same listener, which the watchdog's {@code workers} setting runs on several threads. */
    WORKERS("orders-workers"),

    /** The same listener, with {@code workers: auto} and an {@code outage} for which the watchdog waits. */
    AUTO("orders-auto"),

    /** Another listener writes each order to a table, and the sample's own threads call the downstream from there. */
    STAGED("orders-staged");

    private final String listener;

    Strategy(String listener) {
        this.listener = listener;
    }

    public static Strategy ofListener(String listener) {
        return Arrays.stream(values())
                .filter(strategy -> strategy.listener.equals(listener))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("No strategy has the listener id " + listener));
    }

    public String listener() {
        return listener;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
