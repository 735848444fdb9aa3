package io.github.kafkawatchdog.internal.workers.limit;

import java.util.Optional;

/**
 * Finds out why all calls have suddenly become slow: they queue, or the dependency is slower but not full.
 *
 * <p>Experiments would take long, since their windows grow with the calls' time. So this lets the slow calls drain, down
 * to as many as would carry their throughput at the usual time (Little's law), and times the calls that follow. If those
 * are quicker, there was a queue, and that number is the capacity. Members that share a queue become slow at the same
 * moment, and so drain it together. Times are nanoseconds.
 */
final class QueueCheck {

    /** A difference in call time that is worth a check. */
    private static final double SLOW = 1.5;

    /** So many slow calls in a row are not chance. */
    private static final int SLOW_CALLS = 8;

    private static final int FEWEST_TRIAL_CALLS = 4;

    /** The capacity, which is infinite if there was no queue, and a call's time at the end of the check. */
    record Result(double capacity, double callNanos) {}

    /** A record's usual time, and how many times that is slow. */
    private double usualNanos = Double.MAX_VALUE;

    private double slowFactor = SLOW;

    private Calls slow = new Calls();
    private Calls trial = new Calls();
    private long firstSlowAt;
    private long lastSlowAt;
    private long beganAt;
    private long lastEndedAt;

    /** The calls that began during the check, and have ended. */
    private int laterCalls;

    /** Takes the usual time from an experiment's low window. Its high limit may make calls so many times slower. */
    void expect(CallWindow low, double highOverLow) {
        if (low.timed() > 0 && slow.count == 0) {
            usualNanos = low.recordNanos();
            slowFactor = highOverLow * Math.max(SLOW, 1 + 2 * Math.sqrt(low.timeVariance() * low.timed()));
        }
    }

    boolean isRunning() {
        return slow.count >= SLOW_CALLS;
    }

    /** Returns the most calls at once. */
    int limit(long now) {
        if (isRunning() && now - lastEndedAt > 3 * slow.callNanos()) {
            // Calls that hang, or fail, must not keep the limit low.
            end(slow);
        }
        return isRunning() ? (int) Math.max(1, capacity()) : Integer.MAX_VALUE;
    }

    /** Takes a call that succeeded. Returns a result if that call ended a check. */
    Optional<Result> succeeded(long startedAt, long now, int records) {
        long nanos = now - startedAt;
        lastEndedAt = now;
        if (isRunning() && startedAt - beganAt >= 0) {
            return tried(nanos, records);
        }
        if (isRunning() ? laterCalls == 0 : nanos > slowFactor * usualNanos * records) {
            beganAt = isRunning() ? beganAt : now;
            firstSlowAt = slow.count == 0 ? now : firstSlowAt;
            lastSlowAt = now;
            slow.add(nanos, records);
        } else if (!isRunning() && slow.count > 0) {
            slow = new Calls();
        }
        return Optional.empty();
    }

    private Optional<Result> tried(long nanos, int records) {
        // The first round is left out: it has the quickest calls, and those that met other members' slow ones.
        double round = Math.max(FEWEST_TRIAL_CALLS, capacity());
        if (++laterCalls > round) {
            trial.add(nanos, records);
        }
        if (trial.count < round) {
            return Optional.empty();
        }
        boolean queued = slow.recordNanos() > SLOW * trial.recordNanos();
        // If even these calls are slow, the dependency has slowed too, and has more places for the same throughput.
        double slowdown = Math.max(1, trial.recordNanos() / usualNanos / SLOW);
        Result result = new Result(queued ? capacity() * slowdown : Double.POSITIVE_INFINITY, trial.callNanos());
        end(trial);
        return Optional.of(result);
    }

    private void end(Calls usual) {
        usualNanos = usual.recordNanos();
        slow = new Calls();
        trial = new Calls();
        laterCalls = 0;
    }

    /** After a pause the slow calls end all at once, so this is high and cuts nothing. */
    private double capacity() {
        double records = slow.records * (slow.count - 1.0) / slow.count;
        return records / Math.max(1, lastSlowAt - firstSlowAt) * usualNanos;
    }

    private static final class Calls {
        int count;
        long records;
        double nanos;

        void add(long callNanos, int callRecords) {
            count++;
            records += callRecords;
            nanos += callNanos;
        }

        double callNanos() {
            return nanos / count;
        }

        double recordNanos() {
            return nanos / records;
        }
    }
}
