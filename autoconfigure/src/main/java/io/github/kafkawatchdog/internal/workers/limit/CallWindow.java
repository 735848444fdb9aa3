package io.github.kafkawatchdog.internal.workers.limit;

/** What the calls did during one half of an experiment, while one limit was in force. Times are nanoseconds. */
final class CallWindow {

    private long openedAt;
    private long settledAt;
    private long updatedAt;

    private double busyNanos;
    private double settledBusyNanos;
    private int peak;
    private boolean workWaited;

    private long successes;
    private long failures;
    private long settledRecords;

    // Of the successful calls that began and ended in the window. That leaves out a rare, very slow one.
    private long timed;
    private double timedNanos;
    private long timedRecords;
    private double timedSquares;

    /** Forgets everything. For {@code settling}, the calls that end still show the previous limit. */
    void open(long now, long settling) {
        openedAt = now;
        settledAt = now + settling;
        updatedAt = now;
        busyNanos = 0;
        settledBusyNanos = 0;
        peak = 0;
        workWaited = false;
        successes = 0;
        failures = 0;
        settledRecords = 0;
        timed = 0;
        timedNanos = 0;
        timedRecords = 0;
        timedSquares = 0;
    }

    /** Counts the time since the last update, during which {@code running} calls were in flight. */
    void elapse(long now, int running, boolean workWaits) {
        long elapsed = now - updatedAt;
        if (elapsed > 0) {
            busyNanos += (double) running * elapsed;
            settledBusyNanos += (double) running * Math.max(0, Math.min(elapsed, now - settledAt));
            peak = Math.max(peak, running);
            workWaited |= workWaits;
            updatedAt = now;
        }
    }

    void succeeded(long startedAt, long now, int records) {
        successes++;
        if (now - settledAt >= 0) {
            settledRecords += records;
        }
        if (began(startedAt)) {
            double nanos = Math.max(1, now - startedAt);
            timed++;
            timedNanos += nanos;
            timedRecords += records;
            timedSquares += nanos * nanos;
        }
    }

    /** Whether a call began in this window. */
    boolean began(long startedAt) {
        return startedAt - openedAt >= 0;
    }

    void failed() {
        failures++;
    }

    long nanos() {
        return updatedAt - openedAt;
    }

    double busyNanos() {
        return busyNanos;
    }

    int peak() {
        return peak;
    }

    boolean workWaited() {
        return workWaited;
    }

    long successes() {
        return successes;
    }

    long failures() {
        return failures;
    }

    long timed() {
        return timed;
    }

    boolean isMeasured() {
        return timedRecords > 0 && settledRecords > 0;
    }

    double meanRunning() {
        return settledBusyNanos / settledNanos();
    }

    /** Records that succeeded, for each nanosecond. */
    double throughput() {
        return settledRecords / settledNanos();
    }

    /** The relative error of {@link #throughput}, from chance and from the wave of calls that a window cuts through. */
    double throughputError() {
        double byFailures = (double) failures / (successes + failures) / successes;
        return callNanos() / settledNanos() / 2 + Math.sqrt(2 * (timeVariance() + byFailures));
    }

    /** The share of the calls in flight that the timed calls do not account for. */
    double longCallShare() {
        return Math.max(-1, 1 - throughput() * recordNanos() * (successes + failures) / successes / meanRunning());
    }

    double callNanos() {
        return timed > 0 ? timedNanos / timed : 0;
    }

    double recordNanos() {
        return timedNanos / timedRecords;
    }

    /** The square of the relative standard error of {@link #recordNanos}. */
    double timeVariance() {
        return Math.max(0, timedSquares * timed / (timedNanos * timedNanos) - 1) / Math.max(1, timed - 1);
    }

    private double settledNanos() {
        return Math.max(1, updatedAt - settledAt);
    }
}
