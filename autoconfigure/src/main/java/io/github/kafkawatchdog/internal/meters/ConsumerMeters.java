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
import io.github.kafkawatchdog.report.Problem;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;

/** The meters of one consumer. They go when it does. */
final class ConsumerMeters implements ConsumerMetricsRecorder {

    static final String PREFIX = "kafka.watchdog.";

    /** The timer's buckets, as shares of the interval. Micrometer's own end at 30 s. */
    private static final double[] BUCKETS = {
        0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 2
    };

    private final MeterRegistry registry;
    private final Tags tags;
    private final Readings readings;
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
            ConsumerMonitor watch,
            Tags tags,
            Map<Cause, Counter> departures,
            Runnable onClose) {
        this.registry = registry;
        this.tags = tags;
        this.readings = watch.readings();
        this.departures = departures;
        this.onClose = onClose;
        Plan plan = watch.plan();
        registerGauges(plan.client().interval().toNanos());
        gaps = timer(Timer.builder(PREFIX + "poll.gap")
                .description("Time between two polls")
                .serviceLevelObjectives(buckets(plan))
                .distributionStatisticExpiry(plan.settings().window()));
        rebalanceTimes = timer(Timer.builder(PREFIX + "rebalance.duration").description("Length of a rebalance round"));
        commits = timer(Timer.builder(PREFIX + "commit.duration").description("Latency of a successful commit"));
        cuts = counter("cuts", "Batches that ended before their client poll did", Tags.empty());
        rebalances = counter("rebalances", "Rebalance rounds", Tags.empty());
        for (CommitFailure kind : CommitFailure.values()) {
            commitFailures.put(kind, counter("commit.failures", "Failed commits", Tags.of("kind", kind.label())));
        }
        for (PartitionsChanged.Change change : PartitionsChanged.Change.values()) {
            changes.put(
                    change,
                    counter(
                            "partition.changes",
                            "Partitions assigned, revoked or lost",
                            Tags.of("change", change.label())));
        }
    }

    private void registerGauges(long interval) {
        gauge("poll.gap.ms", "P99 of the gap over the window", Tags.of("quantile", "0.99"), it -> it.p99() / 1e6);
        gauge("poll.gap.ratio", "The gap in progress over its limit", Tags.empty(), Readings::gapRatio);
        gauge(
                "uncut.gap.ratio",
                "The gap without the watchdog, over the interval",
                Tags.empty(),
                it -> (double) it.uncut() / interval);
        gauge("warn.at.ratio", "The share of the limit at which health degrades", Tags.empty(), Readings::warnShare);
        gauge("held.records", "Records taken from the client and not yet handed out", Tags.empty(), Readings::held);
        gauge("kept.alive", "1 while a long call is being kept alive", Tags.empty(), it -> it.isKeptAlive() ? 1 : 0);
        gauge("backlog.records", "Records waiting, measured while the uncut gap is long", Tags.empty(), it -> {
            Long backlog = it.backlog();
            return backlog != null ? backlog.doubleValue() : Double.NaN;
        });
        for (Problem problem : Problem.values()) {
            gauge(
                    "problem",
                    "1 while the consumer has this problem",
                    Tags.of("problem", problem.label()),
                    it -> it.findings().stream().anyMatch(finding -> finding.problem() == problem) ? 1 : 0);
        }
        timeGauge("poll.gap.window.max", "The longest gap in the window", Readings::max);
        timeGauge("poll.gap.limit", "The gap at which membership is lost", Readings::limit);
        timeGauge("record.cost", "Recent work time a record", Readings::recordCost);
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

    private void gauge(String name, String description, Tags more, ToDoubleFunction<Readings> value) {
        meters.add(Gauge.builder(PREFIX + name, readings, value)
                .description(description)
                .tags(tags.and(more))
                .register(registry));
    }

    private void timeGauge(String name, String description, ToDoubleFunction<Readings> nanos) {
        meters.add(TimeGauge.builder(PREFIX + name, readings, TimeUnit.NANOSECONDS, nanos)
                .description(description)
                .tags(tags)
                .register(registry));
    }

    private Counter counter(String name, String description, Tags more) {
        Counter counter = Counter.builder(PREFIX + name)
                .description(description)
                .tags(tags.and(more))
                .register(registry);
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
