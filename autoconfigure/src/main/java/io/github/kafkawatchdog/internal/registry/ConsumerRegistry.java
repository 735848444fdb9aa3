package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The consumers of one application, from when they are bound until they are retired. */
public final class ConsumerRegistry implements ConsumerMonitor.Registry, AutoCloseable {

    /** How long a closed consumer waits for its container to say how it stopped. */
    private static final Duration WAIT_FOR_STOP_EVENT = Duration.ofSeconds(5);

    private final SettingsByListener settingsByListener;
    private final Meters meters;
    private final Threads threads = new Threads();
    private final Events events;
    private final Wiring wiring;
    private final Controls controls;

    private final Map<ConsumerMonitor, WatchedConsumer> consumers = new ConcurrentHashMap<>();
    private final Map<Object, Unwatched> unwatched = new ConcurrentHashMap<>();
    private final Set<ConsumerRegistry> children = ConcurrentHashMap.newKeySet();
    private volatile @Nullable ConsumerRegistry parent;

    public ConsumerRegistry(
            SettingsByListener settingsByListener,
            Ticker ticker,
            Meters meters,
            java.util.function.Consumer<WatchdogEvent> publisher) {
        this.settingsByListener = settingsByListener;

        this.meters = meters;
        this.events = new Events(threads.events, publisher);
        this.wiring = new Wiring(settingsByListener, this, meters, threads.keepAlive, ticker);
        this.controls = new Controls(() -> family().flatMap(it -> it.consumers.values().stream()), events, ticker);
    }

    /** Shows this registry's consumers in a parent context's too, until it closes. Health lives in the parent. */
    public void reportTo(ConsumerRegistry ancestor) {
        parent = ancestor;
        ancestor.children.add(this);
    }

    private Stream<ConsumerRegistry> family() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(ConsumerRegistry::family));
    }

    public SettingsByListener settingsByListener() {
        return settingsByListener;
    }

    public Controls controls() {
        return controls;
    }

    /** Starts watching the consumer behind the proxy. Returns null if the settings turn the watchdog off for it. */
    public <K, V> @Nullable ConsumerMonitor bind(ConsumerProxy<K, V> proxy, Owner owner, ClientSettings client) {
        WatchedConsumer consumer = wiring.wire(proxy, owner, client);
        if (consumer == null) {
            return null;
        }
        consumers.put(consumer.monitor, consumer);
        threads.watch(this::tick);
        if (consumer.mayKeepAlive()) {
            threads.timeLongCalls(() -> consumers.values().forEach(WatchedConsumer::checkKeepAlive));
        }
        return consumer.monitor;
    }

    @Override
    public void retire(ConsumerMonitor monitor) {
        if (consumers.remove(monitor) != null) {
            monitor.closeMeters();
            events.history.retired(monitor.id());
        }
    }

    /** Lists a running container as left alone, until {@link #forgetUnwatched} is called with the same key. */
    public void leaveAlone(Object key, Unwatched container) {
        if (unwatched.put(key, container) == null) {
            WatchdogLog.warn("listener=" + container.listener(), "Not watched: " + container.why());
        }
    }

    public void forgetUnwatched(Object key) {
        unwatched.remove(key);
    }

    public List<ConsumerReport> reports() {
        return family().flatMap(registry -> registry.consumers.keySet().stream())
                .map(monitor -> monitor.readings().report())
                .sorted(Comparator.comparing((ConsumerReport it) -> it.id().listener())
                        .thenComparing(it -> it.id().client()))
                .toList();
    }

    public List<Unwatched> unwatched() {
        return family().flatMap(registry -> registry.unwatched.values().stream())
                .distinct()
                .sorted(Comparator.comparing(Unwatched::listener))
                .toList();
    }

    public List<WatchdogEvent> history() {
        return family().flatMap(registry -> registry.events.history.events().stream())
                .sorted(Comparator.comparing(WatchdogEvent::at))
                .toList();
    }

    /** Runs a task after a delay, on a thread where it may wait for a lock of Spring's. */
    public void later(Duration delay, Runnable task) {
        threads.later(delay, task);
    }

    @Override
    public void announce(WatchdogEvent event) {
        events.announce(event);
    }

    private void tick() {
        for (WatchedConsumer consumer : consumers.values()) {
            ConsumerMonitor monitor = consumer.monitor;
            if (!monitor.isDead() && monitor.hasBeenClosedFor(WAIT_FOR_STOP_EVENT)) {
                retire(monitor);
            } else {
                FaultGuard.run(consumer::followChoices);
                FaultGuard.run(monitor::tick);
            }
        }
        meters.sweep();
    }

    @Override
    public void close() {
        ConsumerRegistry ancestor = parent;
        if (ancestor != null) {
            ancestor.children.remove(this);
        }
        threads.close();
        consumers.keySet().forEach(this::retire);
    }
}
