package io.github.kafkawatchdog.report;

/** How the watchdog hands records to a listener. */
public enum Dispatch implements Labelled {
    /** The batch ends early when it is time to poll, and the rest comes next. */
    CUT,
    /** Each poll returns only as many records as earlier calls suggest will fit.  */
    SLICED,
    /** Each poll is returned whole. */
    OBSERVED,
    /** The consumer only polls and commits, and workers call the listener. */
    WORKERS
}
