package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.BrokerJvm;
import io.github.kafkawatchdog.bench.rig.Report;
import io.github.kafkawatchdog.bench.rig.Rounds;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;

/** Runs the rows named on the command line, or all of them, on one broker. A goal that is missed is no failure. */
public final class Main {

    private final String address;
    private final Results results;
    private volatile boolean failed;

    private Main(String address, Results results) {
        this.address = address;
        this.results = results;
    }

    public static void main(String[] args) throws IOException {
        List<String> names = List.of(args);
        List<Row> rows = Arrays.stream(Row.values())
                .filter(row -> names.isEmpty() || names.contains(row.toString()))
                .toList();
        if (!rows.stream().map(Row::toString).toList().containsAll(names)) {
            System.err.println("Unknown row in " + names + ". The rows are " + List.of(Row.values()) + ".");
            System.exit(2);
        }
        Path copy = Path.of("benchmarks.md").toAbsolutePath();
        Results results = new Results(Path.of(System.getProperty("manual")), copy);
        Main main;
        try (BrokerJvm broker = new BrokerJvm()) {
            main = new Main(broker.address(), results);
            main.run(rows);
        }
        System.out.println("\nThe page with these figures is " + copy);
        System.exit(main.failed ? 1 : 0);
    }

    private void run(List<Row> rows) {
        CompletableFuture<?> background = CompletableFuture.runAsync(
                () -> Rounds.together(in(Row.Lane.BACKGROUND, rows), this::run), task -> new Thread(task).start());
        in(Row.Lane.BESIDE_BACKGROUND, rows).forEach(this::run);
        background.join();
        in(Row.Lane.ALONE, rows).forEach(this::run);
    }

    private static List<Row> in(Row.Lane lane, List<Row> rows) {
        return rows.stream().filter(row -> row.lane == lane).toList();
    }

    private Report run(Row row) {
        long start = System.nanoTime();
        Report report;
        try {
            report = RowJvm.run(row, address);
        } catch (CompletionException e) {
            System.err.println("The row " + row + " did not finish: " + e.getCause());
            failed = true;
            report = new Report();
            report.goal("The row finishes", "It failed, or ran past " + row.limit.toSeconds() + " s", false);
        }
        results.add(row, report, TimeUnit.NANOSECONDS.toSeconds(System.nanoTime() - start));
        return report;
    }
}
