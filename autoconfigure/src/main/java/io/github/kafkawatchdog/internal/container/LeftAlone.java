package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.Roster;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.HashMap;
import java.util.Map;
import java.util.function.BooleanSupplier;

/** Lists what consumes from Kafka unwatched, with the reason, for as long as it runs. */
public final class LeftAlone {

    static final String OUT_OF_REACH = "its ConsumerFactory is out of reach, or takes no post-processors."
            + " Give the container KafkaWatchdog.protect(factory).";
    static final String SILENT = "its container publishes no events to this application."
            + " Make the container or its factory a bean, or call setApplicationEventPublisher(context) on it.";
    static final String DISABLED = "the watchdog is not enabled for it";
    static final String SHARE = "it is a share consumer or another kind that owns no partitions";
    static final String STREAMS = "Kafka Streams runs its own consumers";

    private final Roster roster;

    /** Whether each entry still runs. Guarded by this. */
    private final Map<Object, BooleanSupplier> named = new HashMap<>();

    public LeftAlone(Roster roster) {
        this.roster = roster;
    }

    synchronized void name(Object key, Unwatched what, BooleanSupplier running) {
        named.put(key, running);
        roster.leaveAlone(key, what);
    }

    synchronized void forgetStopped() {
        for (Map.Entry<Object, BooleanSupplier> entry : Map.copyOf(named).entrySet()) {
            if (!entry.getValue().getAsBoolean()) {
                named.remove(entry.getKey());
                roster.forgetUnwatched(entry.getKey());
            }
        }
    }
}
