package io.github.kafkawatchdog.sample.orders;

/** An order to be charged. The orders of a topic are numbered from zero. */
public record Order(int id, int cents) {}
