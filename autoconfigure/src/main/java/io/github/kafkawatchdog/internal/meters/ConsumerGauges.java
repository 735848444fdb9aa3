package io.github.kafkawatchdog.internal.meters;

import io.github.kafkawatchdog.internal.monitor.Readings;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Problem;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.ToDoubleFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The gauges and totals that are read from a consumer. They are defined once, so that all consumers share their names and functions. */
final class ConsumerGauges {

    private static final String PREFIX = "kafka.watchdog.";

    enum Kind {
        NUMBER,
        /** Read in nanoseconds. */
        TIME,
        /** A total that only grows. */
        COUNTER
    }

    record Definition(String name, String description, Tags own, Kind kind, ToDoubleFunction<Readings> value) {

        Meter register(MeterRegistry registry, Tags tags, Readings readings) {
            Tags all = tags.and(own);
            return switch (kind) {
                case NUMBER ->
                    Gauge.builder(name, readings, value)
                            .description(description)
                            .tags(all)
                            .register(registry);
                case TIME ->
                    TimeGauge.builder(name, readings, TimeUnit.NANOSECONDS, value)
                            .description(description)
                            .tags(all)
                            .register(registry);
                case COUNTER ->
                    FunctionCounter.builder(name, readings, value)
                            .description(description)
                            .tags(all)
                            .register(registry);
            };
        }
    }

    static final List<Definition> ALL = Stream.concat(
                    Stream.of(
                            new Definition(
                                    PREFIX + "poll.gap.ms",
                                    "P99 of the gap over the window",
                                    Tags.of("quantile", "0.99"),
                                    Kind.NUMBER,
                                    it -> (double) it.p99() / 1e6),
                            gauge("poll.gap.ratio", "The gap in progress over its limit", Readings::gapRatio),
                            gauge(
                                    "uncut.gap.ratio",
                                    "The gap without the watchdog, over the interval",
                                    Readings::uncutRatio),
                            gauge(
                                    "warn.at.ratio",
                                    "The share of the limit at which health degrades",
                                    Readings::warnShare),
                            gauge(
                                    "held.records",
                                    "Records taken from the client and not yet handed out",
                                    Readings::held),
                            gauge(
                                    "kept.alive",
                                    "1 while a long call is being kept alive",
                                    it -> it.isKeptAlive() ? 1 : 0),
                            gauge(
                                    "backlog.records",
                                    "Records that are not finished, whether fetched or still on the broker",
                                    it -> orNaN(it.backlog(), Long::doubleValue)),
                            time(
                                    "backlog.drain.time",
                                    "How long the backlog will last at the present rates",
                                    it -> nanos(it.lag().timeToDrain())),
                            time(
                                    "backlog.oldest.age",
                                    "The age of the oldest record that is known to be waiting",
                                    it -> nanos(it.lag().oldestRecordAge())),
                            time("poll.gap.window.max", "The longest gap in the window", Readings::max),
                            time("poll.gap.limit", "The gap at which membership is lost", Readings::limit),
                            time("record.cost", "Recent work time a record", Readings::recordCost)),
                    Arrays.stream(Problem.values()).map(ConsumerGauges::problem))
            .toList();

    /** Only a consumer with workers has these. */
    static final List<Definition> WORKERS = List.of(
            workers("workers.limit", "Calls that may run at once just now", ConsumerReport.Workers::count),
            workers("workers.busy", "Workers that are in a call", ConsumerReport.Workers::busy),
            workers(
                    "workers.waiting.records",
                    "Fetched records that wait for a worker or for their key",
                    ConsumerReport.Workers::waiting),
            workers(
                    "workers.commit.trail.records",
                    "Finished records that lie beyond an unfinished one",
                    ConsumerReport.Workers::finishedAheadOfCommit),
            workers(
                    "workers.blocked.partitions",
                    "Partitions that are not fetched, though none of their records is ready for a worker",
                    ConsumerReport.Workers::blockedPartitions));

    /** Only a consumer whose failed calls are seen has these. */
    static final List<Definition> OUTCOMES = List.of(
            outcome("finished.records", "Finished records, those given up included", ConsumerReport.Outcomes::finished),
            outcome("retries", "Records handed to the listener again", ConsumerReport.Outcomes::retries),
            outcome(
                    "given.up.records",
                    "Records that the error handler recovered or skipped",
                    ConsumerReport.Outcomes::givenUp));

    private ConsumerGauges() {}

    private static Definition gauge(String name, String description, ToDoubleFunction<Readings> value) {
        return new Definition(PREFIX + name, description, Tags.empty(), Kind.NUMBER, value);
    }

    private static Definition time(String name, String description, ToDoubleFunction<Readings> nanos) {
        return new Definition(PREFIX + name, description, Tags.empty(), Kind.TIME, nanos);
    }

    private static Definition outcome(
            String name, String description, ToDoubleFunction<ConsumerReport.Outcomes> total) {
        return new Definition(
                PREFIX + name, description, Tags.empty(), Kind.COUNTER, it -> orNaN(it.outcomes(), total));
    }

    private static Definition problem(Problem problem) {
        return new Definition(
                PREFIX + "problem",
                "1 while the consumer has this problem",
                Tags.of("problem", problem.label()),
                Kind.NUMBER,
                it -> it.findings().stream().anyMatch(finding -> finding.problem() == problem) ? 1 : 0);
    }

    private static Definition workers(String name, String description, ToDoubleFunction<ConsumerReport.Workers> value) {
        return gauge(name, description, it -> orNaN(it.workers(), value));
    }

    private static <T> double orNaN(@Nullable T source, ToDoubleFunction<T> value) {
        return source != null ? value.applyAsDouble(source) : Double.NaN;
    }

    private static double nanos(@Nullable Duration time) {
        return time != null ? 1e6 * (double) time.toMillis() : Double.NaN;
    }
}
