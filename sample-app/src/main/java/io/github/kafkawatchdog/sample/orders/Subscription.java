package io.github.kafkawatchdog.sample.orders;

/** A listener's id, group and topic. A real service would write them into its annotation; the sample varies them. */
public record Subscription(String listener, String group, String topic) {}
