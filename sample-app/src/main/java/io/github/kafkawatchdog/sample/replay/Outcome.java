package io.github.kafkawatchdog.sample.replay;

import io.github.kafkawatchdog.sample.orders.ChargeLog;
import java.time.Duration;
import java.util.Locale;

/**
 * How a run ended: one row of the table.
 *
 * @param lost orders that were committed, yet neither reached the downstream nor wait in the staging table
 * @param finished whether all orders were committed, and none was still waiting, before the patience ran out
 */
record Outcome(
        Run run, ChargeLog.Count count, long committed, long lost, boolean finished, Duration took, String health) {

    private static final String ROW = "%-13s  %9s  %7s  %8s  %4s  %9s  %12s  %s";

    static final String HEADER =
            ROW.formatted("run", "evictions", "handled", "repeated", "lost", "committed", "finished in", "health");

    String row() {
        String time = finished
                ? String.format(Locale.ROOT, "%.1f s", took.toMillis() / 1000.0)
                : "not in " + took.toSeconds() + " s";
        return ROW.formatted(
                run.label, count.evictions(), count.handled(), count.repeated(), lost, committed, time, health);
    }
}
