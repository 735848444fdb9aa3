package io.github.kafkawatchdog.sample.replay;

import io.github.kafkawatchdog.sample.deployment.Strategy;

/** The runs of the replay, in the order in which they are played. */
enum Run {
    OBSERVED("observed", Strategy.OBSERVED, "the watchdog measures, and does not intervene"),
    PROTECTED("protected", Strategy.PROTECTED, "the same listener, with the watchdog's defaults"),
    WORKERS("workers", Strategy.WORKERS, "the same listener, which the setting 'workers' runs on several threads"),
    STAGED("staged", Strategy.STAGED, "the listener writes to a table, and the service's own threads make the calls"),
    STAGED_KILL("staged + kill", Strategy.STAGED, "the same, but one instance is killed halfway"),
    PROTECTED_SLOW("protected + slow", Strategy.PROTECTED, "the downstream stays slow, and orders keep arriving"),
    WORKERS_SLOW("workers + slow", Strategy.WORKERS, "the same load, with 'workers' set"),
    OBSERVED_OUTAGE(
            "observed + outage", Strategy.OBSERVED, "orders arrive steadily, and the downstream goes away for a while"),
    AUTO_OUTAGE("auto + outage", Strategy.AUTO, "the same outage, with 'workers: auto' and 'outage: 1m'");

    final String label;
    final Strategy strategy;
    final String summary;

    Run(String label, Strategy strategy, String summary) {
        this.label = label;
        this.strategy = strategy;
        this.summary = summary;
    }

    /** Whether calls take {@code sample.slow-latency}, and new orders arrive until the backlog is cleared. */
    boolean isSlow() {
        return this == PROTECTED_SLOW || this == WORKERS_SLOW;
    }

    /** Whether the run starts with no backlog, and meets an {@link Outage}. */
    boolean hasOutage() {
        return this == OBSERVED_OUTAGE || this == AUTO_OUTAGE;
    }
}
