package io.github.kafkawatchdog.internal.meters;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.monitor.ConsumerMetricsRecorder;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.monitor.Readings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.Labelled;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tag;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;

/** The meters of one consumer. They go when it does. */
final class ConsumerMeters implements ConsumerMetricsRecorder {

    /** The timer's buckets, as shares of the interval. Micrometer's own end at 30 s. */
    private static final double[] BUCKETS = {
        0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 2
    };

    /** One tag for each enum constant, shared by all consumers: a service may have hundreds. */
    private static final Map<Labelled, Tag> TAGS = new ConcurrentHashMap<>();

    private final MeterRegistry registry;
    private final Tags tags;
    private final Map<Cause, Counter> departures;
    private final Runnable onClose;
    private final List<Meter> meters = new ArrayList<>();

    private final Timer gaps;
    private final Timer rebalanceTimes;
    private final Timer commits;
    private final Counter cuts;
    private final Counter rebalances;
    private final Map<CommitFailure, Counter> commitFailures = new EnumMap<>(CommitFailure.class);
    private final Map<PartitionsChanged.Change, Counter> changes = new EnumMap<>(PartitionsChanged.Change.class);

    ConsumerMeters(
            MeterRegistry registry,
            ConsumerMonitor monitor,
            Tags tags,
            Map<Cause, Counter> departures,
            Runnable onClose) {
        this.registry = registry;
        this.tags = tags;
        this.departures = departures;
        this.onClose = onClose;
        Plan plan = monitor.plan();
        Readings readings = monitor.readings();
        ConsumerGauges.ALL.forEach(gauge -> meters.add(gauge.register(registry, tags, readings)));
        if (readings.outcomes() != null) {
            ConsumerGauges.OUTCOMES.forEach(gauge -> meters.add(gauge.register(registry, tags, readings)));
        }
        if (readings.workers() != null) {
            ConsumerGauges.WORKERS.forEach(gauge -> meters.add(gauge.register(registry, tags, readings)));
        }
        gaps = timer(Timer.builder("kafka.watchdog.poll.gap")
                .description("Time between two polls")
                .serviceLevelObjectives(buckets(plan))
                .distributionStatisticExpiry(plan.settings().window()));
        rebalanceTimes =
                timer(Timer.builder("kafka.watchdog.rebalance.duration").description("Length of a rebalance round"));
        commits = timer(Timer.builder("kafka.watchdog.commit.duration").description("Latency of a successful commit"));
        cuts = counter("kafka.watchdog.cuts", "Batches that ended before their client poll did", tags);
        rebalances = counter("kafka.watchdog.rebalances", "Rebalance rounds", tags);
        for (CommitFailure kind : CommitFailure.values()) {
            commitFailures.put(
                    kind, counter("kafka.watchdog.commit.failures", "Failed commits", tags.and(tag("kind", kind))));
        }
        for (PartitionsChanged.Change change : PartitionsChanged.Change.values()) {
            changes.put(
                    change,
                    counter(
                            "kafka.watchdog.partition.changes",
                            "Partitions assigned, revoked or lost",
                            tags.and(tag("change", change))));
        }
    }

    static Tag tag(String key, Labelled value) {
        return TAGS.computeIfAbsent(value, it -> Tag.of(key, it.label()));
    }

    private static Duration[] buckets(Plan plan) {
        return Stream.of(plan.client().interval(), plan.settings().keepAlive())
                .flatMap(limit -> Arrays.stream(BUCKETS)
                        .mapToObj(share -> Duration.ofMillis(Math.round(share * (double) limit.toMillis()))))
                .filter(bucket -> !bucket.isZero())
                .distinct()
                .sorted()
                .toArray(Duration[]::new);
    }

    private Counter counter(String name, String description, Tags all) {
        Counter counter =
                Counter.builder(name).description(description).tags(all).register(registry);
        meters.add(counter);
        return counter;
    }

    private Timer timer(Timer.Builder builder) {
        Timer timer = builder.tags(tags).register(registry);
        meters.add(timer);
        return timer;
    }

    @Override
    public void gap(long nanos) {
        gaps.record(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void cut() {
        cuts.increment();
    }

    @Override
    public void commit(long nanos) {
        commits.record(nanos, TimeUnit.NANOSECONDS);
    }

    @Override
    public void commitFailed(CommitFailure kind) {
        Objects.requireNonNull(commitFailures.get(kind)).increment();
    }

    @Override
    public void event(WatchdogEvent event) {
        if (event instanceof Departure departure) {
            Objects.requireNonNull(departures.get(departure.cause())).increment();
        } else if (event instanceof PartitionsChanged changed) {
            Objects.requireNonNull(changes.get(changed.change()))
                    .increment(changed.partitions().size());
        } else if (event instanceof Rebalance rebalance) {
            rebalances.increment();
            rebalanceTimes.record(rebalance.duration());
        }
    }

    @Override
    public void close() {
        meters.forEach(registry::remove);
        onClose.run();
    }
}
