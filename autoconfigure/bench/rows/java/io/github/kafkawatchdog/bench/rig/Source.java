package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;

/** A filled topic. */
public record Source(String address, String topic, int partitions, int records) implements Serializable {}
