package io.github.kafkawatchdog.sample.replay;

import io.github.kafkawatchdog.sample.deployment.Strategy;

/** The runs of the replay, in the order that tells the story. */
enum Run {
    OBSERVED("observed", Strategy.OBSERVED, "the watchdog only looks on"),
    PROTECTED("protected", Strategy.PROTECTED, "the same listener, with the watchdog's defaults"),
    STAGED("staged", Strategy.STAGED, "the listener writes to a table, and workers make the calls"),
    KILLED("staged + kill", Strategy.STAGED, "the same, but one instance is killed halfway");

    final String label;
    final Strategy strategy;
    final String summary;

    Run(String label, Strategy strategy, String summary) {
        this.label = label;
        this.strategy = strategy;
        this.summary = summary;
    }
}
