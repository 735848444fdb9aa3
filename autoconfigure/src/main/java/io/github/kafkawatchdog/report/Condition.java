package io.github.kafkawatchdog.report;

/** A health status, from best to worst. */
public enum Condition {
    /** Nothing is wrong. */
    UP,
    /** Still consuming, but in trouble. */
    DEGRADED,
    /** Past its limit, or dead. */
    DOWN
}
