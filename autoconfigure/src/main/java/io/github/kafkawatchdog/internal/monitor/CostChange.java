package io.github.kafkawatchdog.internal.monitor;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Compares what a record costs now with what it usually costs, in groups of at least 20 records or 5 seconds of work.
 * Times are in nanoseconds.
 */
public final class CostChange {

    private static final int GROUP_RECORDS = 20;
    private static final long GROUP_WORK = Duration.ofSeconds(5).toNanos();
    private static final int NOTABLE_FACTOR = 3;

    /** Below this, scheduling and garbage collection change the cost by more than the listener does. */
    private static final long NOTABLE_COST = Duration.ofMillis(1).toNanos();

    /** The cost of a record has risen {@code from} its usual value {@code to} the present one. */
    public record Rise(long from, long to) {}

    private long work;
    private long records;
    private long usual;
    private long previous;
    private volatile @Nullable Rise rise;

    synchronized void worked(long count, long time) {
        records += count;
        work += time;
        if (records >= GROUP_RECORDS || (records > 0 && work >= GROUP_WORK)) {
            compare(Math.max(1, work / records));
            records = 0;
            work = 0;
        }
    }

    private void compare(long cost) {
        long notable = Math.max(NOTABLE_COST, NOTABLE_FACTOR * usual);
        if (usual == 0) {
            usual = cost;
        } else if (cost < notable) {
            // It falls quickly, since a cold JVM's first calls are slow, and rises slowly, so that a slide still shows.
            usual += (cost - usual) / (cost < usual ? 2 : 64);
            rise = null;
        } else if (previous >= notable) {
            rise = new Rise(usual, cost);
        }
        previous = cost;
    }

    /** Returns the rise, if the last two groups both cost three times the usual or more. */
    public @Nullable Rise rise() {
        return rise;
    }

    /** The rise has been reported and its backlog has gone, so the present cost is the usual one from now on. */
    synchronized void accept() {
        usual = previous;
        rise = null;
    }
}
