package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.diagnosis.SettingsCheck;
import io.github.kafkawatchdog.internal.keepalive.KeepAlive;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.monitor.ConsumerMetricsRecorder;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerCallRouter;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Dispatch;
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
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The consumers of one application: binds them, watches them from one thread, and announces what happens to them. */
public final class ConsumerRegistry implements AutoCloseable {

    /** How long a closed consumer waits for its container to say how it stopped. */
    private static final Duration LAST_WORD = Duration.ofSeconds(5);

    private final SettingsByListener settingsByListener;
    private final Ticker ticker;
    private final Meters meters;
    private final java.util.function.Consumer<WatchdogEvent> publisher;
    private final Set<ConsumerMonitor> watches = ConcurrentHashMap.newKeySet();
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

    /** Shows this roster's consumers in a parent context's too, until it closes. Health lives in the parent. */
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

    /** Starts watching the consumer behind the seam. Returns null if the settings turn the watchdog off for it. */
    public <K, V> @Nullable ConsumerMonitor bind(ConsumerProxy<K, V> seam, Owner owner, ClientSettings client) {
        SettingsBlock tuning = settingsByListener.of(owner.listener(), client.group());
        if (!tuning.isEnabled()) {
            return null;
        }
        List<String> warnings = new ArrayList<>();
        Plan plan = Plan.of(tuning.resolve(client.interval(), warnings), client, owner.traits(), warnings);
        warnings.addAll(SettingsCheck.atStart(plan));
        ClientMetrics metrics = new ClientMetrics(seam.client().metrics());
        ConsumerMonitor watch = new ConsumerMonitor(
                new ConsumerId(owner.listener(), client.group(), metrics.clientId()),
                plan,
                owner,
                metrics,
                this,
                ticker);
        if (watching.compareAndSet(false, true)) {
            Threads.everyTick(threads.watcher, this::tick);
        }
        seam.bind(new ConsumerCallRouter<>(seam.client(), share(seam.client(), watch), watch));
        FaultGuard.run(() -> watch.countWith(meters.open(watch)));
        watches.add(watch);
        WatchdogLog.info(
                watch.id(),
                "%s (%s); max.poll.interval.ms=%d budget=%s warn-at=%s"
                        .formatted(
                                plan.dispatch() == Dispatch.OBSERVED
                                        ? "Only observed"
                                        : "Protected, " + plan.dispatch().label(),
                                plan.why(),
                                client.interval().toMillis(),
                                Formats.time(plan.settings().budget()),
                                Formats.time(plan.settings().warnAt())));
        warnings.forEach(warning -> WatchdogLog.warn(watch.id(), warning));
        return watch;
    }

    private <K, V> @Nullable SharedClient<K, V> share(Consumer<K, V> client, ConsumerMonitor watch) {
        Plan plan = watch.plan();
        Duration limit = plan.settings().keepAlive();
        if (limit.isZero()) {
            return null;
        }
        SharedClient<K, V> shared = new SharedClient<>(client, plan.client(), new SharedClient.Host() {
            @Override
            public boolean isWorkingOn(Predicate<TopicPartition> partitions) {
                return watch.isWorkingOn(partitions);
            }

            @Override
            public void commitBarred() {
                watch.commitFailed(CommitFailure.GENERATION_LOST);
            }

            @Override
            public boolean commitsOnAssignment() {
                return watch.owner.commitsOnAssignment();
            }
        });
        watch.pace.keepAliveWith(new KeepAlive(shared, limit, plan.client().interval(), ticker, threads.keepAlive));
        if (keepingAlive.compareAndSet(false, true)) {
            // Not on the watching thread, which takes stacks and writes logs.
            Threads.everyTick(threads.keepAliveTimer, () -> watches.forEach(each -> each.pace.checkKeepAlive()));
        }
        return shared;
    }

    public void retire(ConsumerMonitor watch) {
        if (watches.remove(watch)) {
            watch.count(ConsumerMetricsRecorder::close);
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
        return family().flatMap(registry -> registry.watches.stream())
                .map(watch -> watch.readings().report())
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

    public void announce(WatchdogEvent event) {
        history.add(event);
        WatchdogLog.event(event);
        threads.events.execute(() -> FaultGuard.run(() -> publisher.accept(event)));
    }

    private void tick() {
        for (ConsumerMonitor watch : watches) {
            if (watch.death == null && watch.hasBeenClosedFor(LAST_WORD)) {
                retire(watch);
            } else {
                FaultGuard.run(watch::tick);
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
        watches.forEach(this::retire);
    }
}
