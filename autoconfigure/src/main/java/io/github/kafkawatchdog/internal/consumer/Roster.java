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
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The consumers of one application: binds them, watches them from one thread, and announces what happens to them. */
public final class Roster implements AutoCloseable {

    /** How long a closed consumer waits for its container to say how it stopped. */
    private static final Duration LAST_WORD = Duration.ofSeconds(5);

    private static final long NOTABLE_STALL = Duration.ofSeconds(1).toNanos();
    private static final long STALL_MEMORY = Duration.ofMinutes(1).toNanos();

    private record Stall(long length, long endedAt) {}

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
    private volatile long lastTick;
    private volatile Stall stall = new Stall(0, 0);

    public Roster(Tunings tunings, Ticker ticker, Meters meters, java.util.function.Consumer<WatchdogEvent> publisher) {
        this.tunings = tunings;
        this.ticker = ticker;
        this.meters = meters;
        this.publisher = publisher;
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
            lastTick = ticker.nanos();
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
        return watches.stream()
                .map(watch -> watch.readings().report())
                .sorted(Comparator.comparing((ConsumerReport it) -> it.id().listener())
                        .thenComparing(it -> it.id().client()))
                .toList();
    }

    public List<Unwatched> unwatched() {
        return unwatched.values().stream()
                .distinct()
                .sorted(Comparator.comparing(Unwatched::listener))
                .toList();
    }

    public List<WatchdogEvent> history() {
        return history.events();
    }

    /** Runs a task on the watching thread after a delay. */
    @SuppressWarnings("FutureReturnValueIgnored") // the task cannot fail
    public void later(Duration delay, Runnable task) {
        threads.watcher.schedule(() -> Quietly.run(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    void announce(WatchdogEvent event) {
        history.add(event);
        Journal.event(event);
        threads.events.execute(() -> Quietly.run(() -> publisher.accept(event)));
    }

    /** How long the process stood still, going by how late the watching thread is or recently was. */
    long recentStall() {
        long now = ticker.nanos();
        Stall last = stall;
        return Math.max(now - lastTick, now - last.endedAt < STALL_MEMORY ? last.length : 0);
    }

    private void tick() {
        long now = ticker.nanos();
        if (now - lastTick >= NOTABLE_STALL) {
            stall = new Stall(now - lastTick, now);
        }
        lastTick = now;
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
        threads.close();
        watches.forEach(this::retire);
    }
}
