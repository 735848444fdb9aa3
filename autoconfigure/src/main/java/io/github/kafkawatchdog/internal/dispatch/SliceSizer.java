package io.github.kafkawatchdog.internal.dispatch;

import java.time.Duration;

/**
 * Judges from earlier calls how many records the next slice may have.
 *
 * <p>A call costs a fixed time plus a time a record. Until two calls of different sizes show otherwise, all of it is
 * put down to the records, which can only make a slice too small. A call over the target therefore shrinks the next
 * one, and if that is no quicker, the cost is fixed and slices grow again. Growth that the last call does not prove
 * safe needs three calls of about the same length, and comes in steps.
 */
final class SliceSizer {

    private static final int MOST_AT_FIRST = 16;
    private static final long GUESSED_RECORD_COST = Duration.ofSeconds(2).toNanos();

    /** The share of a call that may be jitter. It is charged to the records, so none ever looks free. */
    private static final double JITTER = 0.03;

    /** The share of the limit that a slice may be planned to take. */
    private static final double HEADROOM = 0.8;

    private final long target;
    private final long interval;
    private final long joinLimit;
    private final long[] lastCalls = new long[3];
    private int size;
    private int lastCount;
    private double fixed;
    private boolean triedSeveral;
    private boolean steppedUp;

    SliceSizer(long target, long interval, long joinLimit) {
        this.target = target;
        this.interval = interval;
        this.joinLimit = joinLimit;
        this.size = (int) Math.max(2, Math.min(MOST_AT_FIRST, interval / GUESSED_RECORD_COST));
    }

    int size() {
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

    void completed(int count, long nanos) {
        long took = Math.max(1, nanos);
        estimateFixedCost(count, took);
        System.arraycopy(lastCalls, 0, lastCalls, 1, lastCalls.length - 1);
        lastCalls[0] = took;
        lastCount = count;
        triedSeveral |= count > 1;

        // Where even an empty call would outlast the session, only the interval is left to plan for.
        long limit = fixed > joinLimit / 2.0 ? interval : joinLimit;
        double forRecords = Math.max(target - fixed, Math.min(fixed, (limit - fixed) / 2));
        double wanted = forRecords * count / (took - fixed + JITTER * fixed);
        double proven = Math.max(count, HEADROOM * limit * count / took);
        double step = isSteady() ? count * (steppedUp ? 4.0 : 2.0) : 0;
        // Single records say nothing about the fixed cost, so two are tried whenever that is safe or still unknown.
        boolean probe = count == 1 && (!triedSeveral || (isSteady() && proven >= 2));
        size = (int) Math.max(probe ? 2 : 1, Math.min(wanted, Math.max(proven, step)));
        steppedUp = size > proven;
    }

    private void estimateFixedCost(int count, long took) {
        int fewer = Math.min(count, lastCount);
        int more = Math.max(count, lastCount);
        if (fewer > 0 && more >= 1.5 * fewer) {
            long ofFewer = count == fewer ? took : lastCalls[0];
            long ofMore = count == fewer ? lastCalls[0] : took;
            double perRecord = Math.max(0, (double) (ofMore - ofFewer) / (more - fewer));
            // If more records took clearly less time, the costs have changed and the two calls cannot be compared.
            fixed = ofMore < 0.85 * ofFewer ? 0 : Math.max(0, ofFewer - fewer * perRecord);
        }
        fixed = Math.min(fixed, (double) took);
    }

    private boolean isSteady() {
        long shortest = Math.min(lastCalls[0], Math.min(lastCalls[1], lastCalls[2]));
        long longest = Math.max(lastCalls[0], Math.max(lastCalls[1], lastCalls[2]));
        return shortest >= 0.85 * longest;
    }
}
