package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;

/** Lists what consumes from Kafka unwatched, with the reason, for as long as it runs. */
public final class UnwatchedContainers {

    static final String OUT_OF_REACH = "its ConsumerFactory is out of reach, or takes no post-processors."
            + " Give the container KafkaWatchdog.protect(factory).";
    static final String SILENT = "its container publishes no events to this application."
            + " Make the container or its factory a bean, or call setApplicationEventPublisher(context) on it.";
    static final String NO_THREAD =
            "its consumer has no thread, and reads nothing. Give the listenerTaskExecutor more threads.";
    static final String DISABLED = "the watchdog is not enabled for it";
    static final String SHARE = "it is a share consumer or another kind that owns no partitions";
    static final String STREAMS = "Kafka Streams runs its own consumers";

    private final ConsumerRegistry registry;

    /** Whether each entry still runs. Changed under this monitor, and never asked under it, since asking may block. */
    private final Map<Object, BooleanSupplier> named = new ConcurrentHashMap<>();

    public UnwatchedContainers(ConsumerRegistry registry) {
        this.registry = registry;
    }

    synchronized void name(Object key, Unwatched what, BooleanSupplier running) {
        named.put(key, running);
        registry.leaveAlone(key, what);
    }

    void forgetStopped() {
        named.keySet().forEach(this::forgetIfStopped);
    }

    void forgetIfStopped(Object key) {
        BooleanSupplier running = named.get(key);
        if (running != null && !running.getAsBoolean()) {
            forget(key, running);
        }
    }

    private synchronized void forget(Object key, BooleanSupplier asked) {
        if (named.remove(key, asked)) {
            registry.forgetUnwatched(key);
        }
    }
}
