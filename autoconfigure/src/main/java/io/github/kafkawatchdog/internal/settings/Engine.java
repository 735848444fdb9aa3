package io.github.kafkawatchdog.internal.settings;

/** What hands a consumer's records to its listener. */
public enum Engine {
    /** The consumer's own thread calls the listener, with records as the plan's dispatch gives them. */
    ONE_THREAD,

    /** The consumer's thread only polls and commits, and workers call the listener within the limit on calls. */
    WORKERS
}
