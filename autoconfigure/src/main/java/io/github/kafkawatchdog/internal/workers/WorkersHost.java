package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.workers.pump.PumpHost;

/** The container whose consumer has workers. */
public interface WorkersHost<K, V> extends PumpHost<K, V> {

    /** Throws {@link IllegalArgumentException} with the reason, unless the error handler has a recoverer. */
    void requireRecoverer();
}
