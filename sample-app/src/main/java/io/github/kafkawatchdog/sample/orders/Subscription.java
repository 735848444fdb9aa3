package io.github.kafkawatchdog.sample.orders;

/** Where a listener sits. A real service would write these into its annotation; the sample varies them by run. */
public record Subscription(String listener, String group, String topic) {}
