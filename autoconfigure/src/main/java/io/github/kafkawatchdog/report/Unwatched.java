package io.github.kafkawatchdog.report;

/**
 * A running container that the watchdog leaves alone.
 *
 * @param listener the container's id
 * @param why the reason, and what would change it
 */
public record Unwatched(String listener, String why) {}
