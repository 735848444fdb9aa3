package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.workers.pump.PumpHost;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;

/** The container whose consumer has workers. */
public interface WorkersHost<K, V> extends PumpHost<K, V> {

    /** Throws {@link IllegalArgumentException} with the reason, unless the error handler has a recoverer. */
    void requireRecoverer();

    /** Returns the container's own consumer if this is its thread, and otherwise null. */
    @Nullable
    Consumer<K, V> consumerOfThisThread();
}
