package io.github.kafkawatchdog.bench.dispatch;

import io.github.kafkawatchdog.bench.rig.Bench;
import io.github.kafkawatchdog.bench.rig.Source;
import io.github.kafkawatchdog.bench.rig.Spread;
import io.github.kafkawatchdog.bench.rig.Table;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;
import org.openjdk.jmh.profile.GCProfiler;
import org.openjdk.jmh.results.RunResult;
import org.openjdk.jmh.runner.Runner;
import org.openjdk.jmh.runner.RunnerException;
import org.openjdk.jmh.runner.options.OptionsBuilder;
import org.openjdk.jmh.runner.options.VerboseMode;

/** Runs {@link DispatchBenchmark} for stock and the watchdog in turn, and reports the differences. */
public final class DispatchRow {

    private record Cost(double nanos, double bytes) {
        Cost minus(Cost other) {
            return new Cost(nanos - other.nanos, bytes - other.bytes);
        }
    }

    private DispatchRow() {}

    public static void overhead(Bench bench) {
        Source source = bench.cluster().fill(1, 0, i -> 0);
        Map<String, List<Cost>> polls = new LinkedHashMap<>();
        Map<String, List<Cost>> records = new LinkedHashMap<>();
        for (int round = 0; round < 3; round++) {
            for (String path : List.of("stock", "record", "batch")) {
                Cost one = measure(source, path, 1);
                Cost more = measure(source, path, 500).minus(one);
                polls.computeIfAbsent(path, key -> new ArrayList<>()).add(one);
                records.computeIfAbsent(path, key -> new ArrayList<>())
                        .add(new Cost(more.nanos / 499, more.bytes / 499));
            }
        }
        Table.head("The dispatch path", "", "A poll of one record, ns", "Bytes", "Each further record, ns", "Bytes");
        polls.forEach((path, poll) -> Table.row(
                path,
                spread(poll, Cost::nanos),
                Math.round(spread(poll, Cost::bytes).median()),
                spread(records.get(path), Cost::nanos),
                "%.2f".formatted(spread(records.get(path), Cost::bytes).median())));
    }

    public static void scale(Bench bench) {
        Table.head("Large polls", "Partitions", "Records", "Stock, µs", "Watchdog, µs", "Stock, KB", "Watchdog, KB");
        for (int partitions : new int[] {48, 480}) {
            Source source = bench.cluster().fill(partitions, 0, i -> 0);
            for (int records : new int[] {2000, 20_000}) {
                Cost stock = measure(source, "stock", records);
                Cost cut = measure(source, "record", records);
                Table.row(
                        partitions, records, stock.nanos / 1e3, cut.nanos / 1e3, stock.bytes / 1024, cut.bytes / 1024);
            }
        }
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
