package io.github.kafkawatchdog.internal.dispatch;

import java.time.Duration;
import java.util.Arrays;

/**
 * Judges from earlier calls how many records the next slice may have.
 *
 * <p>A call costs a fixed time plus a time a record. Putting all of it down to the records can only make a slice too
 * small, so that is the rule. A call over the target therefore shrinks the next one, and if that is no quicker, the
 * cost is fixed and slices grow again. They grow in steps, and a step that the last call does not prove safe needs
 * several calls of about the same length.
 *
 */
public final class SliceSizer {

    private static final int MOST_AT_FIRST = 16;
    private static final long GUESSED_RECORD_COST = Duration.ofSeconds(2).toNanos();
    private static final int REMEMBERED = 8;
    private static final int STEADY_CALLS = 5;

    /** The share of a fixed cost that may be jitter. It is charged to the records, so none ever looks free. */
    private static final double JITTER = 0.03;

    /** The share of the limit that a slice may be planned to take. */
    private static final double HEADROOM = 0.8;

    private final long target;
    private final long interval;
    private final long joinLimit;

    // The last calls, newest first.
    private final long[] times = new long[REMEMBERED];
    private final int[] counts = new int[REMEMBERED];
    private int calls;

    private int size;
    private double fixed;
    private boolean triedSeveral;
    private boolean steppedUp;

    public SliceSizer(long target, long interval, long joinLimit) {
        this.target = target;
        this.interval = interval;
        this.joinLimit = joinLimit;
        this.size = (int) Math.max(2, Math.min(MOST_AT_FIRST, interval / GUESSED_RECORD_COST));
    }

    public int size() {
        return size;
    }

    long fixedCost() {
        return (long) fixed;
    }

    /** Learns from a call that failed part-way. It may have stopped at its first record, so it cannot prove speed. */
    void failed(int count, long nanos) {
        if (nanos > target + fixed) {
            size = (int) Math.max(1, Math.min(size, count * (target + fixed) / nanos));
        }
    }

    public void completed(int count, long nanos) {
        remember(count, Math.max(1, nanos));
        estimateFixedCost();

        double next = inProportion();
        boolean steady = false;
        if (times[0] > target / 2) {
            steady = calls >= STEADY_CALLS && shortest(STEADY_CALLS) >= 0.9 * longest(STEADY_CALLS);
            // Costs that merely vary can look fixed for a call or two, but then some recent call was quick.
            next = Math.max(
                    next, withFixedCost(steady ? fixed : Math.min(fixed, (double) shortest(REMEMBERED)), steady));
        }
        // Single records say nothing about the fixed cost, so two are tried whenever that is safe or still unknown.
        boolean probe = count == 1 && (!triedSeveral || (steady && 2 * nanos <= HEADROOM * joinLimit));
        size = (int) Math.max(probe ? 2 : 1, next);
        steppedUp = steady && size > count;
    }

    private void remember(int count, long nanos) {
        System.arraycopy(times, 0, times, 1, REMEMBERED - 1);
        System.arraycopy(counts, 0, counts, 1, REMEMBERED - 1);
        times[0] = nanos;
        counts[0] = count;
        calls = Math.min(calls + 1, REMEMBERED);
        triedSeveral |= count > 1;
    }

    /** Small calls are pooled, so that one lucky record does not set the size. */
    private double inProportion() {
        long time = 0;
        int records = 0;
        for (int i = 0; i < calls && records < REMEMBERED; i++) {
            time += times[i];
            records += counts[i];
        }
        return target * Math.min((double) records / time, (double) counts[0] / times[0]);
    }

    private double withFixedCost(double cost, boolean steady) {
        if (cost < target / 2.0) {
            return 0;
        }
        int count = counts[0];
        // Where even an empty call would outlast the session, only the interval is left to plan for.
        long limit = cost > joinLimit / 2.0 ? interval : joinLimit;
        double forRecords = Math.max(target - cost, Math.min(cost, (limit - cost) / 2));
        double wanted = forRecords * count / (times[0] - cost + JITTER * cost);
        double proven = Math.max(1, Math.min(2, HEADROOM * limit / times[0]));
        return Math.min(wanted, count * (steady ? (steppedUp ? 4 : 2) : proven));
    }

    /** Draws a line through the last two calls, if their sizes differ enough. */
    private void estimateFixedCost() {
        int fewer = counts[0] < counts[1] ? 0 : 1;
        int more = 1 - fewer;
        if (counts[fewer] > 0 && counts[more] >= 1.5 * counts[fewer]) {
            double perRecord = Math.max(0, (double) (times[more] - times[fewer]) / (counts[more] - counts[fewer]));
            // If more records took clearly less time, the costs have changed and the two cannot be compared.
            fixed = times[more] < 0.85 * times[fewer] ? 0 : Math.max(0, times[fewer] - counts[fewer] * perRecord);
        }
        fixed = Math.min(fixed, (double) times[0]);
    }

    private long shortest(int last) {
        return Arrays.stream(times, 0, Math.min(last, calls)).min().orElse(0);
    }

    private long longest(int last) {
        return Arrays.stream(times, 0, Math.min(last, calls)).max().orElse(0);
    }
}
