package io.github.kafkawatchdog.bench.rig;

import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Collections;
import java.util.stream.Collectors;

/** Prints results as Markdown. */
public final class Table {

    private static final PrintStream OUT = new PrintStream(System.out, true, StandardCharsets.UTF_8);

    private Table() {}

    public static void head(String title, String... columns) {
        OUT.println("\n" + title + "\n");
        row((Object[]) columns);
        row(Collections.nCopies(columns.length, "---").toArray());
    }

    public static void row(Object... cells) {
        OUT.println(Arrays.stream(cells)
                .map(cell -> cell instanceof Double number ? Spread.digits(number) : String.valueOf(cell))
                .collect(Collectors.joining(" | ", "| ", " |")));
    }
}
