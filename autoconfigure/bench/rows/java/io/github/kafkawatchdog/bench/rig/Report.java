package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;

/** One row's tables, as Markdown, and its goals. */
public final class Report implements Serializable {

    public record Goal(String goal, String measured, boolean met) implements Serializable {}

    private final List<String> lines = new ArrayList<>();
    private final List<Goal> goals = new ArrayList<>();

    public void table(String... columns) {
        if (!lines.isEmpty()) {
            lines.add("");
        }
        row((Object[]) columns);
        row(Collections.nCopies(columns.length, "---").toArray());
    }

    public void row(Object... cells) {
        lines.add(line(cells));
    }

    public void goal(String goal, Object measured, boolean met) {
        goals.add(new Goal(goal, text(measured), met));
    }

    /** A goal for the median of a sample. */
    public void atLeast(String goal, Spread measured, double least) {
        goal(goal, measured, measured.median() >= least);
    }

    public List<String> lines() {
        return lines;
    }

    public List<Goal> goals() {
        return goals;
    }

    private static String line(Object... cells) {
        return Arrays.stream(cells).map(Report::text).collect(Collectors.joining(" | ", "| ", " |"));
    }

    public static String text(Object cell) {
        if (cell instanceof Integer || cell instanceof Long) {
            return Spread.grouped((Number) cell);
        }
        return cell instanceof Double number ? Spread.digits(number) : String.valueOf(cell);
    }
}
