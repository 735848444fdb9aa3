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
 * <p>On the page, a row's tables stand between {@code <!-- name -->} and {@code <!-- end -->}, and its goals are the
 * lines of the first table that start with its name. Rows that are not run keep their figures and their commit.
 */
final class Results {

    private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);

    private final List<String> page;
    private final Path copy;
    private final String commit;

    Results(Path manual, Path copy, String commit) throws IOException {
        this.page = new ArrayList<>(Files.readAllLines(manual));
        this.copy = copy;
        this.commit = commit;
    }

    synchronized void add(Row row, Report report, long seconds) {
        String name = "`" + row + "`";
        List<String> goals = report.goals().stream()
                .map(goal -> Report.line(name, goal.goal(), goal.measured(), goal.met() ? "Yes" : "**No**"))
                .toList();
        List<String> tables = new ArrayList<>(List.of(""));
        tables.addAll(report.lines());
        tables.addAll(List.of("", name + " took " + seconds + " s at commit " + commit + ".", ""));
        tables.forEach(OUT::println);
        goals.forEach(OUT::println);

        List<String> old = page.stream()
                .filter(line -> line.startsWith("| " + name + " |"))
                .toList();
        int firstGoal = page.indexOf(old.get(0));
        page.removeAll(old);
        page.addAll(firstGoal, goals);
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
