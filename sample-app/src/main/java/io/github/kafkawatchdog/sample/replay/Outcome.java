package io.github.kafkawatchdog.sample.replay;

import java.time.Duration;
import java.util.Locale;

/**
 * How far a run has got. Its last outcome is one row of the table.
 *
 * @param lost orders that were committed, but did not reach the downstream, the staging table or the dead letters
 * @param backlog orders that are not committed yet, or wait in the staging table
 * @param finished whether there is no backlog, and no more orders will arrive
 * @param health the status in each second, as {@link HealthStrip} writes it
 */
record Outcome(
        Run run,
        long evictions,
        int handled,
        long repeated,
        int deadLetters,
        long lost,
        long committed,
        long backlog,
        boolean finished,
        Duration elapsed,
        String health) {

    private static final String ROW = "%-17s  %9s  %7s  %8s  %12s  %4s  %9s  %7s  %11s  %s";

    static final String HEADER = ROW.formatted(
            "run",
            "evictions",
            "handled",
            "repeated",
            "dead letters",
            "lost",
            "committed",
            "backlog",
            "finished in",
            "health");

    String row() {
        String time = finished ? seconds() : "not in " + elapsed.toSeconds() + " s";
        return ROW.formatted(
                run.label, evictions, handled, repeated, deadLetters, lost, committed, backlog, time, health);
    }

    String progress() {
        return "%8s  handled %4d  repeated %4d  dead letters %2d  committed %4d  backlog %4d  evictions %d"
                .formatted(seconds(), handled, repeated, deadLetters, committed, backlog, evictions);
    }

    String seconds() {
        return String.format(Locale.ROOT, "%.1f s", elapsed.toMillis() / 1000.0);
    }
}
