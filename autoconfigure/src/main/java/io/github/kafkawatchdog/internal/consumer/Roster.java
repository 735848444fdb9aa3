package io.github.kafkawatchdog.internal.consumer;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.diagnosis.Journal;
import io.github.kafkawatchdog.internal.diagnosis.SettingsCheck;
import io.github.kafkawatchdog.internal.dispatch.Plan;
import io.github.kafkawatchdog.internal.keepalive.KeepAlive;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.membership.ClientMetrics;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Tuning;
import io.github.kafkawatchdog.internal.settings.Tunings;
import io.github.kafkawatchdog.internal.support.Quietly;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.Words;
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
public final class Roster implements AutoCloseable {

    /** How long a closed consumer waits for its container to say how it stopped. */
    private static final Duration LAST_WORD = Duration.ofSeconds(5);

    private final Tunings tunings;
    private final Ticker ticker;
    private final Meters meters;
    private final java.util.function.Consumer<WatchdogEvent> publisher;
    private final Set<Watch> watches = ConcurrentHashMap.newKeySet();
    private final Map<Object, Unwatched> unwatched = new ConcurrentHashMap<>();
    private final History history = new History();
    private final Threads threads = new Threads();
    private final AtomicBoolean watching = new AtomicBoolean();
    private final AtomicBoolean keepingAlive = new AtomicBoolean();
    private final Set<Roster> children = ConcurrentHashMap.newKeySet();
    private volatile @Nullable Roster parent;

    public Roster(Tunings tunings, Ticker ticker, Meters meters, java.util.function.Consumer<WatchdogEvent> publisher) {
        this.tunings = tunings;
        this.ticker = ticker;
        this.meters = meters;
        this.publisher = publisher;
    }

    /** Shows this roster's consumers in a parent context's too, until it closes. Health lives in the parent. */
    public void reportTo(Roster ancestor) {
        parent = ancestor;
        ancestor.children.add(this);
    }

    private Stream<Roster> family() {
        return Stream.concat(Stream.of(this), children.stream().flatMap(Roster::family));
    }

    public Tunings tunings() {
        return tunings;
    }

    /** Starts watching the consumer behind the seam. Returns null if the settings turn the watchdog off for it. */
    public <K, V> @Nullable Watch bind(Seam<K, V> seam, Owner owner, ClientSettings client) {
        Tuning tuning = tunings.of(owner.listener(), client.group());
        if (!tuning.isEnabled()) {
            return null;
        }
        List<String> warnings = new ArrayList<>();
        Plan plan = Plan.of(tuning.resolve(client.interval(), warnings), client, owner.traits(), warnings);
        warnings.addAll(SettingsCheck.atStart(plan));
        ClientMetrics metrics = new ClientMetrics(seam.client().metrics());
        Watch watch = new Watch(
                new ConsumerId(owner.listener(), client.group(), metrics.clientId()),
                plan,
                owner,
                metrics,
                this,
                ticker);
        if (watching.compareAndSet(false, true)) {
            Threads.everyTick(threads.watcher, this::tick);
        }
        seam.bind(new Decorated<>(seam.client(), share(seam.client(), watch), watch));
        Quietly.run(() -> watch.countWith(meters.open(watch)));
        watches.add(watch);
        Journal.info(
                watch.id(),
                "%s (%s); max.poll.interval.ms=%d budget=%s warn-at=%s"
                        .formatted(
                                plan.dispatch() == Dispatch.OBSERVED
                                        ? "Only observed"
                                        : "Protected, " + plan.dispatch().label(),
                                plan.why(),
                                client.interval().toMillis(),
                                Words.time(plan.settings().budget()),
                                Words.time(plan.settings().warnAt())));
        warnings.forEach(warning -> Journal.warn(watch.id(), warning));
        return watch;
    }

    private <K, V> @Nullable SharedClient<K, V> share(Consumer<K, V> client, Watch watch) {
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

    public void retire(Watch watch) {
        if (watches.remove(watch)) {
            watch.count(Tally::close);
        }
    }

    /** Lists a running container as left alone, until {@link #forgetUnwatched} is called with the same key. */
    public void leaveAlone(Object key, Unwatched container) {
        if (unwatched.put(key, container) == null) {
            Journal.warn("listener=" + container.listener(), "Not watched: " + container.why());
        }
    }

    public void forgetUnwatched(Object key) {
        unwatched.remove(key);
    }

    public List<ConsumerReport> reports() {
        return family().flatMap(roster -> roster.watches.stream())
                .map(watch -> watch.readings().report())
                .sorted(Comparator.comparing((ConsumerReport it) -> it.id().listener())
                        .thenComparing(it -> it.id().client()))
                .toList();
    }

    public List<Unwatched> unwatched() {
        return family().flatMap(roster -> roster.unwatched.values().stream())
                .distinct()
                .sorted(Comparator.comparing(Unwatched::listener))
                .toList();
    }

    public List<WatchdogEvent> history() {
        return family().flatMap(roster -> roster.history.events().stream())
                .sorted(Comparator.comparing(WatchdogEvent::at))
                .toList();
    }

    /** Runs a task after a delay, on a thread where it may wait for a lock of Spring's. */
    @SuppressWarnings("FutureReturnValueIgnored") // the task cannot fail
    public void later(Duration delay, Runnable task) {
        threads.patrol.schedule(() -> Quietly.run(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    void announce(WatchdogEvent event) {
        history.add(event);
        Journal.event(event);
        threads.events.execute(() -> Quietly.run(() -> publisher.accept(event)));
    }

    private void tick() {
        for (Watch watch : watches) {
            if (watch.death == null && watch.hasBeenClosedFor(LAST_WORD)) {
                retire(watch);
            } else {
                Quietly.run(watch::tick);
            }
        }
        meters.sweep();
    }

    @Override
    public void close() {
        Roster ancestor = parent;
        if (ancestor != null) {
            ancestor.children.remove(this);
        }
        threads.close();
        watches.forEach(this::retire);
    }
}
