package io.github.kafkawatchdog.internal.meters;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.monitor.ConsumerMetricsRecorder;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.registry.Meters;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.report.ConsumerId;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import java.time.Duration;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;

/**
 * Gives each consumer its meters.
 *
 * <p>Departures are counted by listener and group, not by client, and the counters outlive the listener's last
 * consumer: a departure often closes its consumer, and Prometheus has yet to scrape it.
 */
public final class WatchdogMeters implements Meters {

    private static final long LINGER = Duration.ofMinutes(5).toNanos();
    private static final int MOST_LINGERING = 100;

    private static final class Listener {
        final Map<Cause, Counter> departures = new EnumMap<>(Cause.class);
        final Set<String> clients = new HashSet<>();
    }

    private final MeterRegistry registry;
    private final Ticker ticker;

    // Both guarded by this.
    private final Map<Tags, Listener> listeners = new HashMap<>();
    private final Map<Tags, Long> lingeringSince = new LinkedHashMap<>();

    public WatchdogMeters(MeterRegistry registry, Ticker ticker) {
        this.registry = registry;
        this.ticker = ticker;
    }

    @Override
    public synchronized ConsumerMetricsRecorder open(ConsumerMonitor monitor) {
        ConsumerId id = monitor.id();
        Tags tags = Tags.of("listener", id.listener(), "group", id.group());
        Listener listener = listeners.computeIfAbsent(tags, this::register);
        lingeringSince.remove(tags);
        // Two consumers may be given one client id, and must not share gauges.
        String client = id.client();
        for (int n = 2; listener.clients.contains(client); n++) {
            client = id.client() + "#" + n;
        }
        String unique = client;
        ConsumerMetricsRecorder recorder = new ConsumerMeters(
                registry,
                monitor,
                tags.and("client", unique),
                listener.departures,
                () -> closed(tags, listener, unique));
        listener.clients.add(unique);
        return recorder;
    }

    private Listener register(Tags tags) {
        Listener listener = new Listener();
        for (Cause cause : Cause.values()) {
            listener.departures.put(
                    cause,
                    Counter.builder("kafka.watchdog.departures")
                            .description("Departures from the group")
                            .tags(tags.and(ConsumerMeters.tag("cause", cause)))
                            .register(registry));
        }
        return listener;
    }

    private synchronized void closed(Tags tags, Listener listener, String client) {
        listener.clients.remove(client);
        if (listener.clients.isEmpty()) {
            lingeringSince.put(tags, ticker.nanos());
            sweep();
        }
    }

    @Override
    public synchronized void sweep() {
        for (Iterator<Map.Entry<Tags, Long>> oldestFirst =
                        lingeringSince.entrySet().iterator();
                oldestFirst.hasNext(); ) {
            Map.Entry<Tags, Long> oldest = oldestFirst.next();
            if (lingeringSince.size() <= MOST_LINGERING && ticker.nanos() - oldest.getValue() < LINGER) {
                return;
            }
            Objects.requireNonNull(listeners.remove(oldest.getKey()))
                    .departures
                    .values()
                    .forEach(registry::remove);
            oldestFirst.remove();
        }
    }
}
