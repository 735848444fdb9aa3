package io.github.kafkawatchdog.sample.deployment;

import java.util.Locale;

/** How an instance deals with the slow downstream. */
public enum Strategy {

    /** The listener calls it and the watchdog only looks on: {@code application.yaml} says so for this listener id. */
    OBSERVED("orders-observed"),

    /** The same listener, with the watchdog's defaults. */
    PROTECTED("orders"),

    /** The listener writes to a table, and workers call it from there. */
    STAGED("orders-staged");

    private final String listener;

    Strategy(String listener) {
        this.listener = listener;
    }

    public String listener() {
        return listener;
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
