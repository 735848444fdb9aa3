package io.github.kafkawatchdog.report;

import java.util.Locale;

/** A constant that has one spelling in meters, logs, health and the endpoint. */
public interface Labelled {

    /** Returns the constant's name in Java. */
    String name();

    /** Returns the name in lower case with hyphens, such as {@code poll-timeout}. */
    default String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
}
