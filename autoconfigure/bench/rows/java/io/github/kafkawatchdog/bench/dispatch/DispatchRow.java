package io.github.kafkawatchdog.bench.dispatch;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Load;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Spread;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;
import org.springframework.util.StringUtils;

/** Runs {@link DispatchBenchmark} for stock and the watchdog in turn, and reports the differences. */
public final class DispatchRow {

    private static final int ROUNDS = 2;

    private record Cost(double nanos, double bytes) {
        Cost minus(Cost other) {
            return new Cost(nanos - other.nanos, bytes - other.bytes);
        }
    }

    private DispatchRow() {}

    public static void overhead(Bench bench) {
        Source source = bench.cluster().fill(Load.of(1, 0));
        Map<String, List<Cost>> polls = new LinkedHashMap<>();
        Map<String, List<Cost>> records = new LinkedHashMap<>();
        for (int round = 0; round < ROUNDS; round++) {
            for (String path : List.of("stock", "record", "batch")) {
                Cost one = measure(source, path, 1);
                Cost more = measure(source, path, 500).minus(one);
                polls.computeIfAbsent(path, key -> new ArrayList<>()).add(one);
                records.computeIfAbsent(path, key -> new ArrayList<>())
                        .add(new Cost(more.nanos / 499, more.bytes / 499));
            }
        }
        Report report = bench.report();
        report.table("", "A poll of one record, ns", "Bytes", "Each further record, ns", "Bytes");
        polls.forEach((path, poll) -> report.row(
                StringUtils.capitalize(path),
                spread(poll, Cost::nanos),
                Math.round(spread(poll, Cost::bytes).median()),
                spread(records.get(path), Cost::nanos),
                "%.2f".formatted(spread(records.get(path), Cost::bytes).median())));
        for (String path : List.of("record", "batch")) {
            Spread poll = spread(added(polls, path), Cost::nanos);
            Spread record = spread(added(records, path), Cost::nanos);
            double bytes = spread(added(records, path), Cost::bytes).median();
            report.goal("A " + path + " listener: 1,000 ns added a poll", poll, poll.median() <= 1000);
            report.goal(
                    "A " + path + " listener: 30 ns and no allocation added a record",
                    record + "; %.2f bytes".formatted(bytes),
                    record.median() <= 30 && bytes < 1);
        }
    }

    private static List<Cost> added(Map<String, List<Cost>> costs, String path) {
        return IntStream.range(0, ROUNDS)
                .mapToObj(i -> costs.get(path).get(i).minus(costs.get("stock").get(i)))
                .toList();
    }

    public static void scale(Bench bench) {
        Report report = bench.report();
        List<Double> perRecord = new ArrayList<>();
        report.table("Partitions", "Records", "Stock, µs", "Watchdog, µs", "Stock, KB", "Watchdog, KB");
        for (int partitions : new int[] {48, 480}) {
            Source source = bench.cluster().fill(Load.of(partitions, 0));
            for (int records : new int[] {2000, 20_000}) {
                Cost stock = measure(source, "stock", records);
                Cost cut = measure(source, "record", records);
                report.row(
                        partitions, records, stock.nanos / 1e3, cut.nanos / 1e3, stock.bytes / 1024, cut.bytes / 1024);
                perRecord.add(cut.nanos / records);
            }
        }
        double growth = Math.max(perRecord.get(1) / perRecord.get(0), perRecord.get(3) / perRecord.get(2));
        report.goal(
                "Linear growth: a record's time in a poll of 20,000 is under 1.5 of that in 2,000",
                growth,
                growth < 1.5);
    }

    private static Spread spread(List<Cost> costs, ToDoubleFunction<Cost> part) {
        return new Spread(costs.stream().mapToDouble(part).toArray());
    }

    private static Cost measure(Source source, String path, int records) {
        try {
            RunResult result = new Runner(new OptionsBuilder()
                            .include(DispatchBenchmark.class.getName())
                            .param("address", source.address())
                            .param("topic", source.topic())
                            .param("path", path)
                            .param("records", String.valueOf(records))
                            .addProfiler(GCProfiler.class)
                            .verbosity(VerboseMode.SILENT)
                            .shouldFailOnError(true)
                            .build())
                    .runSingle();
            return new Cost(
                    result.getPrimaryResult().getStatistics().getPercentile(50),
                    result.getSecondaryResults()
                            .get("gc.alloc.rate.norm")
                            .getStatistics()
                            .getPercentile(50));
        } catch (RunnerException e) {
            throw new IllegalStateException(e);
        }
    }
}
