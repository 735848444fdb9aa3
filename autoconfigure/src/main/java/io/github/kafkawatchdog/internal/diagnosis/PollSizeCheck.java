package io.github.kafkawatchdog.internal.diagnosis;

import java.time.Duration;

/**
 * Learns what a record costs in a long poll, for the advice on {@code max.poll.records}. It takes the lower of two
 * measurements in a row, each over an eighth of the interval, so a cold JVM's first calls decide nothing. For the
 * consumer's thread; times are in nanoseconds.
 */
final class PollSizeCheck {

    private static final int LEAST_RECORDS = 5;

    private final long leastWork;
    private long work;
    private long fixed;
    private int records;
    private long previous;

    PollSizeCheck(Duration interval) {
        this.leastWork = interval.toNanos() / 8;
    }

    /** Returns the cost of a record without each call's fixed cost, or zero while it is not known. */
    long batchEnded(int count, long time, long fixedCost, boolean lastOfItsPoll) {
        records += count;
        work += time;
        fixed += fixedCost;
        boolean measured = work >= leastWork && records >= LEAST_RECORDS;
        long cost = measured ? Math.max(0, work - fixed) / records : 0;
        long confirmed = Math.min(previous, cost);
        if (measured || lastOfItsPoll) {
            previous = measured ? cost : previous;
            records = 0;
            work = 0;
            fixed = 0;
        }
        return confirmed;
    }
}
