package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.workers.pump.PumpHost;

/** The container whose consumer has workers. */
public interface WorkersHost<K, V> extends PumpHost<K, V> {

    /** Whether the error handler would hand a record to a recoverer, for an exception that it does not retry. */
    boolean hasRecoverer();
}
