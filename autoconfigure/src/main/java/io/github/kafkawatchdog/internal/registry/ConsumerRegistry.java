package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.diagnosis.ConsumerDiagnosis;
import io.github.kafkawatchdog.internal.diagnosis.SettingsCheck;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerCallRouter;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.internal.workers.WorkersOwner;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The consumers of one application: binds them, watches them from one thread, and announces what happens to them. */
public final class ConsumerRegistry implements ConsumerMonitor.Registry, AutoCloseable {

    /** How long a closed consumer waits for its container to say how it stopped. */
    private static final Duration WAIT_FOR_STOP_EVENT = Duration.ofSeconds(5);

    /** A consumer's calls, with its settings in the form that a change of mode needs. */
    private record Bound(ConsumerCallRouter<?, ?> router, List<String> names, Function<Boolean, Plan> planByObserve) {}

    private final SettingsByListener settingsByListener;
    private final Ticker ticker;
    private final Meters meters;
    private final java.util.function.Consumer<WatchdogEvent> publisher;
    private final Map<ConsumerMonitor, Bound> consumers = new ConcurrentHashMap<>();

    /** The modes that an operator has chosen, by listener id: at most one for each that has run. */
    private final Map<String, Boolean> observing = new ConcurrentHashMap<>();

    private final Map<Object, Unwatched> unwatched = new ConcurrentHashMap<>();
    private final History history = new History();
    private final Threads threads = new Threads();
    private final AtomicBoolean watching = new AtomicBoolean();
    private final AtomicBoolean keepingAlive = new AtomicBoolean();
    private final Set<ConsumerRegistry> children = ConcurrentHashMap.newKeySet();
    private volatile @Nullable ConsumerRegistry parent;

    public ConsumerRegistry(
            SettingsByListener settingsByListener,
            Ticker ticker,
            Meters meters,
            java.util.function.Consumer<WatchdogEvent> publisher) {
        this.settingsByListener = settingsByListener;
        this.ticker = ticker;
        this.meters = meters;
        this.publisher = publisher;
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

    /** Starts watching the consumer behind the proxy. Returns null if the settings turn the watchdog off for it. */
    public <K, V> @Nullable ConsumerMonitor bind(ConsumerProxy<K, V> proxy, Owner owner, ClientSettings client) {
        List<String> names = owner.settingsNames(client.group());
        SettingsBlock settings = settingsByListener.of(names);
        if (!settings.isEnabled()) {
            return null;
        }
        List<String> warnings = new ArrayList<>();
        Settings resolved = inForce(settings, names).resolve(client.interval(), new ArrayList<>());
        // Not under this monitor: a thousand workers take seconds to start, and look up beans.
        Workers<K, V> workers = WorkersOwner.start(owner, proxy.consumer(), resolved, client, ticker, warnings);
        try {
            return bind(proxy, owner, client, workers, warnings);
        } catch (RuntimeException | LinkageError e) {
            if (workers != null) {
                workers.cancel();
            }
            throw e;
        }
    }

    private SettingsBlock inForce(SettingsBlock settings, List<String> names) {
        Boolean switched = observing.get(names.get(0));
        return switched != null ? settings.withObserve(switched) : settings;
    }

    private synchronized <K, V> ConsumerMonitor bind(
            ConsumerProxy<K, V> proxy,
            Owner owner,
            ClientSettings client,
            @Nullable Workers<K, V> workers,
            List<String> warnings) {
        List<String> names = owner.settingsNames(client.group());
        SettingsBlock configured = settingsByListener.of(names);
        SettingsBlock settings = workers != null ? configured : configured.withoutWorkers();
        SettingsBlock inForce = workers != null ? settings.withObserve(false) : inForce(settings, names);
        Plan plan = Plan.of(inForce.resolve(client.interval(), warnings), client, owner.traits(), warnings);
        warnings.addAll(SettingsCheck.atStart(plan));
        Function<Boolean, Plan> planByObserve = observe -> Plan.of(
                settings.withObserve(observe).resolve(client.interval(), new ArrayList<>()),
                client,
                owner.traits(),
                new ArrayList<>());

        ClientMetrics metrics = new ClientMetrics(proxy.client().metrics());
        ConsumerId id = new ConsumerId(owner.listener(), client.group(), metrics.clientId());
        ConsumerMonitor monitor =
                new ConsumerMonitor(id, plan, owner, metrics, new ConsumerDiagnosis(id, plan), this, ticker);
        ConsumerCallRouter<K, V> router = proxy.bind(
                new ConsumerContext(plan, owner, metrics, monitor.observer(), ticker),
                planByObserve.apply(false),
                threads.keepAlive,
                workers);
        monitor.start(router.view());
        FaultGuard.run(() -> monitor.countWith(meters.open(monitor)));
        consumers.put(monitor, new Bound(router, names, planByObserve));
        startThreads(router.mayKeepAlive());
        warnings.forEach(warning -> WatchdogLog.warn(id, warning));
        return monitor;
    }

    private void startThreads(boolean keepAlive) {
        if (watching.compareAndSet(false, true)) {
            Threads.everyTick(threads.watcher, this::tick);
        }
        if (keepAlive && keepingAlive.compareAndSet(false, true)) {
            // Not on the watching thread, which takes stacks and writes logs.
            Threads.everyTick(
                    threads.keepAliveTimer, () -> consumers.values().forEach(it -> it.router.checkKeepAlive()));
        }
    }

    /**
     * Switches a listener's consumers, each at its next poll, and those that start later.
     *
     * @param listener a listener id or a group id
     * @throws IllegalArgumentException if it names no consumer that is watched, or asks one with workers to observe
     */
    public void switchMode(String listener, boolean observe) {
        if (family().filter(registry -> registry.switchOwn(listener, observe))
                .toList()
                .isEmpty()) {
            throw new IllegalArgumentException(
                    "No watched consumer has the listener id or group id '" + listener + "'.");
        }
    }

    private synchronized boolean switchOwn(String listener, boolean observe) {
        List<Bound> named = consumers.values().stream()
                .filter(it -> it.names.contains(listener))
                .toList();
        if (observe && named.stream().anyMatch(it -> it.router.view().workers() != null)) {
            throw new IllegalArgumentException(
                    "'" + listener
                            + "' has workers, which cannot be switched off while it runs. Set its mode to observe, and restart.");
        }
        for (Bound consumer : named) {
            observing.put(consumer.names.get(0), observe);
            consumer.router.follow(consumer.planByObserve.apply(observe));
        }
        return !named.isEmpty();
    }

    @Override
    public void retire(ConsumerMonitor monitor) {
        if (consumers.remove(monitor) != null) {
            monitor.closeMeters();
            history.retired(monitor.id());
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
        return family().flatMap(registry -> registry.history.events().stream())
                .sorted(Comparator.comparing(WatchdogEvent::at))
                .toList();
    }

    /** Runs a task after a delay, on a thread where it may wait for a lock of Spring's. */
    @SuppressWarnings("FutureReturnValueIgnored") // the task cannot fail
    public void later(Duration delay, Runnable task) {
        threads.scanner.schedule(() -> FaultGuard.run(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    @Override
    public void announce(WatchdogEvent event) {
        history.add(event);
        WatchdogLog.event(event);
        threads.events.execute(() -> FaultGuard.run(() -> publisher.accept(event)));
    }

    private void tick() {
        for (ConsumerMonitor monitor : consumers.keySet()) {
            if (!monitor.isDead() && monitor.hasBeenClosedFor(WAIT_FOR_STOP_EVENT)) {
                retire(monitor);
            } else {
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
