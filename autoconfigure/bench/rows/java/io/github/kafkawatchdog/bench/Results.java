package io.github.kafkawatchdog.bench;

import io.github.kafkawatchdog.bench.rig.Report;
import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/**
 * Prints each row as it ends, and writes it into a copy of the manual's page, so that a run cut short leaves whole rows.
 *
 * <p>On the page, a row's tables stand between {@code <!-- name -->} and {@code <!-- end -->}. Rows that are not run
 * keep their figures. Goals are only printed.
 */
final class Results {

    private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);

    private final List<String> page;
    private final Path copy;

    Results(Path manual, Path copy) throws IOException {
        this.page = new ArrayList<>(Files.readAllLines(manual));
        this.copy = copy;
    }

    synchronized void add(Row row, Report report, long seconds) {
        OUT.println("\n" + row + " took " + seconds + " s.");
        List<String> tables = new ArrayList<>(List.of(""));
        tables.addAll(report.lines());
        tables.add("");
        tables.forEach(OUT::println);
        report.goals()
                .forEach(goal ->
                        OUT.println((goal.met() ? "Met: " : "MISSED: ") + goal.goal() + ": " + goal.measured()));

        List<String> rest = page.subList(page.indexOf("<!-- " + row + " -->") + 1, page.size());
        rest.subList(0, rest.indexOf("<!-- end -->")).clear();
        rest.addAll(0, tables);
        try {
            Files.write(copy, page);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
