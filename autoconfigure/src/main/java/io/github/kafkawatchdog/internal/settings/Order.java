package io.github.kafkawatchdog.internal.settings;

import io.github.kafkawatchdog.report.Labelled;

/** What workers run one at a time, in offset order. */
public enum Order implements Labelled {
    /** Each key of a partition. Null keys count as one key. */
    KEY,
    PARTITION,
    NONE
}
