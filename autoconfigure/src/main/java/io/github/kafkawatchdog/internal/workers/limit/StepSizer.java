package io.github.kafkawatchdog.internal.workers.limit;

/**
 * Turns the results of {@link AutoLimit}'s experiments into steps of the limit. Steps are small while results scatter,
 * and double while they agree, so that the limit is calm near the dependency's capacity and quick far from it.
 */
final class StepSizer {

    /** The gain at which the limit stays, which puts the low window just under the capacity. */
    private static final double TARGET_GAIN = 0.22;

    private static final double FULL_GAIN = 0.8;
    private static final double NO_GAIN = 0.1;
    private static final double LARGEST_STEP = Math.log(2);

    /** How many experiments in a row found full gain (above zero) or none (below). */
    private int streak;

    private double lastGain = 1;
    private double recentGain = 1;

    /** The variance of the gain from one experiment to the next. It has the pauses that slow all calls together. */
    private double scatter;

    private double longCallShare;
    private double longCalls;
    private double lastStep;
    private double lastHighNanos = Double.MAX_VALUE;

    /** Whether the last few experiments found that more calls mostly queue. */
    boolean hasFoundCapacity() {
        return recentGain < 0.6;
    }

    /** The places that rare, very slow calls hold. They are no part of a queue, and do not drain with it. */
    double longCalls() {
        return longCalls;
    }

    void capacityFound() {
        streak = 0;
        recentGain = TARGET_GAIN;
    }

    void endStreak() {
        streak = 0;
    }

    /**
     * Returns the factor by which the limit should change.
     *
     * @param spread the logarithm of the high limit over the low one
     */
    double factor(CallWindow low, CallWindow high, double spread) {
        double rise = Math.log(high.meanRunning() / low.meanRunning());
        if (rise < spread / 3) {
            // There was no work for the extra calls.
            streak = 0;
            return 1;
        }
        double variance = (low.timeVariance() + high.timeVariance()) / (rise * rise);
        longCallShare += (low.longCallShare() - longCallShare) / 4;
        longCalls = Math.max(0, longCallShare - 0.1) * low.meanRunning();
        double gain = Math.max(-Math.min(0.3, Math.sqrt(variance + scatter)), Math.min(1, gain(low, high, rise)));
        countStreak(gain, Math.sqrt(variance), rise > 0.7 * spread, high.recordNanos());
        scatter += ((gain - lastGain) * (gain - lastGain) / 2 - scatter) / 8;
        recentGain += (gain - recentGain) / 4;
        lastGain = gain;

        // Undamped, this step is exact if the capacity lies between the two limits.
        double step = spread * (gain - TARGET_GAIN) / (1 + 12 * Math.max(variance / 2, scatter));
        int doublings = Math.min(6, Math.max(0, Math.abs(streak) - 1));
        lastStep = Math.max(-LARGEST_STEP, Math.min(LARGEST_STEP, step * (1 << doublings)));
        return Math.exp(lastStep);
    }

    /**
     * Call times give the more exact figure. Throughput also shows what they miss: a queue that serves the newest call
     * first, and a processor that is full.
     */
    private double gain(CallWindow low, CallWindow high, double rise) {
        // The places that long calls hold are not timed, so the timed calls rose by more than all calls did.
        double timedRise = Math.log((high.meanRunning() - longCalls) / (low.meanRunning() - longCalls));
        double byTime = 1 - Math.log(high.recordNanos() / low.recordNanos()) / timedRise;
        double byThroughput = Math.log(high.throughput() / low.throughput()) / rise;
        return byThroughput < byTime - 0.2 - low.throughputError() / rise ? byThroughput : byTime;
    }

    private void countStreak(double gain, double error, boolean highWasUsed, double highNanos) {
        // Chance can show full gain twice in a row, but then the step in between has made calls slower.
        boolean lastStepQueued = Math.log(highNanos / lastHighNanos) > (0.3 + error) * Math.max(0.2, lastStep);
        lastHighNanos = highNanos;
        if (gain < NO_GAIN) {
            streak = Math.min(0, streak) - 1;
        } else if (!highWasUsed || gain < FULL_GAIN - error) {
            streak = 0;
        } else if (lastStepQueued) {
            streak = Math.max(0, streak / 2);
        } else {
            streak = Math.max(0, streak) + (gain > FULL_GAIN ? 1 : 0);
        }
    }
}
