package io.github.kafkawatchdog.internal.workers.limit;

/**
 * Finds how many calls at once a dependency answers well, for {@code workers: auto}.
 *
 * <p>It experiments without end: one window at a low limit, and the next at a higher one. The <i>gain</i> is how much
 * of the rise in calls became throughput: 1 if calls took no longer, and 0 if they only queued. Both limits then move
 * towards the point where the low one is just under the dependency's capacity. No latency is kept from one experiment
 * to be a baseline for the next, so nothing creeps, and a dependency that is slower but not full gets more calls.
 *
 * <p>Windows begin at multiples of their length on the wall clock. The members of a group thus step together, and
 * measure the dependency and not what they can take from each other. A member with a smaller limit takes a relatively
 * larger step, and so sees more gain than the others until their shares are even.
 *
 * <p>{@link StepSizer} says how far to move. What cannot wait for an experiment is answered by {@link RejectionCeiling}
 * (failures) and {@link QueueCheck} (a sudden queue). Not thread-safe; times are nanoseconds unless named otherwise.
 */
public final class AutoLimit {

    /** The share of the ceiling under which calls are not expected to be rejected. */
    private static final double SAFE_SHARE = 0.85;

    private static final long SHORTEST_WINDOW_MILLIS = 250;
    private static final long LONGEST_WINDOW_MILLIS = SHORTEST_WINDOW_MILLIS << 10;
    private static final int CALLS_A_WINDOW = 3;

    /** At the maximum the low window only costs throughput, so one cycle in so many has it. */
    private static final int CYCLES_AN_EXPERIMENT_AT_MAX = 4;

    private final int max;
    private final CallWindow low = new CallWindow();
    private final CallWindow high = new CallWindow();
    private final StepSizer steps = new StepSizer();
    private final RejectionCeiling rejections = new RejectionCeiling();
    private final QueueCheck queueCheck = new QueueCheck();

    /** The low limit, before rounding and the ceiling. */
    private double base;

    private int lowLimit;
    private int highLimit;

    private boolean workWaited;

    private long windowMillis = SHORTEST_WINDOW_MILLIS;
    private double callNanos;
    private boolean inCycle;
    private long windowIndex;
    private CallWindow window = low;

    /** The experiment's limit at this moment. */
    private int level;

    private long succeededAt;
    private long placeEmptyUntil;

    private int running;
    private boolean workWaits;

    public AutoLimit(int max) {
        this.max = max;
        this.base = Math.min(2, max);
        setLimits();
    }

    /** Returns the most calls at once, which can be 0 for a moment. Windows end here, so ask before each call. */
    public int limit(long now, long wallMillis) {
        long index = Math.floorDiv(wallMillis, windowMillis);
        if (!inCycle) {
            inCycle = true;
            succeededAt = placeEmptyUntil = now;
            fitWindow();
            beginCycle(now, wallMillis, false);
        } else if (index != windowIndex) {
            endWindow(now, wallMillis, index);
        } else if (windowMillis > SHORTEST_WINDOW_MILLIS && window.timed() > 10L * CALLS_A_WINDOW * highLimit) {
            // Calls have become much quicker, as after a hang.
            windowMillis = SHORTEST_WINDOW_MILLIS;
            callNanos = 0;
            beginCycle(now, wallMillis, false);
        }
        level = window == high && hasRisen(wallMillis) ? highLimit : lowLimit;
        int ceiling = rejections.ceiling() - (placeEmptyUntil - now > 0 ? 1 : 0);
        return (int) Math.min(Math.min(level, ceiling), queueCheck.limit(now) + steps.longCalls());
    }

    /** The member that rises last is the one that is rejected, so the larger wait longer. Else the clocks would decide. */
    private boolean hasRisen(long wallMillis) {
        double wait = rejections.isInForce() ? 0.1 * Math.log(lowLimit) * windowMillis : 0;
        return Math.floorMod(wallMillis, windowMillis) >= wait;
    }

    /** Takes the outcome of a call. Leave out one that says nothing of the dependency, such as a filtered record's. */
    public void callEnded(long startedAt, long now, int records, boolean succeeded) {
        if (succeeded) {
            window.succeeded(startedAt, now, records);
            succeededAt = now;
            rejections.succeeded(level, highLimit);
            queueCheck.succeeded(startedAt, now, records).ifPresent(this::queueChecked);
        } else {
            boolean atLowLimit = window == low && low.began(startedAt);
            window.failed();
            if (!rejections.failed(atLowLimit ? lowLimit : highLimit, atLowLimit)) {
                leavePlaceEmpty(startedAt, now);
            }
        }
    }

    /** Takes the failure of a record that has failed before. It may be poison, so it is no sign of too many calls. */
    public void callFailedAgain(long startedAt, long now) {
        window.failed();
        leavePlaceEmpty(startedAt, now);
    }

    /** Quick rejections in one place would use up the attempts of many records. A long run of failures is not slowed. */
    private void leavePlaceEmpty(long startedAt, long now) {
        if (now - startedAt < windowNanos() / 32 && now - succeededAt < 8 * windowNanos()) {
            placeEmptyUntil = now + windowNanos() / 4;
        }
    }

    /** Takes each change of the calls in flight, and whether the limit holds back a record that is ready. */
    public void demand(long now, int running, boolean workWaits) {
        window.elapse(now, this.running, this.workWaits);
        this.running = running;
        this.workWaits = workWaits;
    }

    /** Whether work waits, and more calls would only queue or be rejected. More instances would not help then. */
    public boolean isAtDependencyLimit() {
        return workWaited && (rejections.isConfirmed() || (base < max && steps.hasFoundCapacity()));
    }

    /** Whether work waits, and only {@code max-workers} keeps the limit from growing. */
    public boolean isAtMax() {
        return workWaited && base >= max && !rejections.isConfirmed();
    }

    /** Returns the limit without the experiment's steps, for people to read. */
    public int steadyLimit() {
        return Math.min(base >= max ? max : (lowLimit + highLimit + 1) / 2, rejections.ceiling());
    }

    /** Whether a call that began as one of so many may have failed for that alone, and should be repeated. */
    public boolean wasTryingTooMany(int callsAtOnce) {
        return rejections.isInForce() || callsAtOnce > steadyLimit();
    }

    /** How long such a call waits. After a whole cycle it would come back at the same high limit. */
    public long repeatDelay() {
        return windowNanos() / 2;
    }

    private long windowNanos() {
        return windowMillis * 1_000_000;
    }

    private void endWindow(long now, long wallMillis, long index) {
        window.elapse(now, running, workWaits);
        if (window == low && index == windowIndex + 1) {
            windowIndex = index;
            window = high;
            high.open(now, settling());
            rejections.highWindowBegins(highLimit);
            return;
        }
        double previousCallNanos = callNanos;
        workWaited = low.workWaited() || high.workWaited();
        rejections.experimentEnded(low.successes(), high.successes());
        if (!queueCheck.isRunning()) {
            double timedPlaces = Math.max(1, lowLimit - steps.longCalls());
            queueCheck.expect(low, Math.exp(spread(lowLimit)) * lowLimit / timedPlaces);
            judge();
            timeCalls();
            fitWindow();
        }
        beginCycle(now, wallMillis, callNanos < 1.5 * previousCallNanos);
    }

    private void beginCycle(long now, long wallMillis, boolean callsAsBefore) {
        windowIndex = Math.floorDiv(wallMillis, windowMillis);
        window = windowIndex % 2 == 0 ? low : high;
        low.open(now, settling());
        high.open(now, settling());
        setLimits();
        boolean due = windowIndex / 2 % CYCLES_AN_EXPERIMENT_AT_MAX == 0;
        if (base >= max && callsAsBefore && !due && !rejections.isInForce()) {
            lowLimit = max;
        }
    }

    private long settling() {
        return (long) Math.min(callNanos, windowMillis * 1e6 / CALLS_A_WINDOW);
    }

    private void setLimits() {
        double safe = Math.min(rejections.ceiling() - 1, SAFE_SHARE * rejections.ceiling());
        double wanted = Math.min(Math.min(base, highestLowLimit()), safe);
        lowLimit = (int) Math.max(1, Math.round(wanted));
        double from = rejections.isInForce() ? base : lowLimit;
        // Rounded up in some cycles and down in others, or rounding would decide which member takes the larger step.
        double rounding = from < 3 ? 0.5 : (windowIndex / 2 % 4 + 0.5) / 4;
        int above = Math.max(lowLimit + 1, (int) (from * Math.exp(spread(from)) + rounding));
        highLimit = base >= max ? max : Math.min(max, above);
    }

    private double highestLowLimit() {
        return max / Math.exp(spread(max));
    }

    /** The logarithm of the high limit over the low one: 4 goes to 7, 24 to 33, and 100 to 126. */
    private static double spread(double limit) {
        return Math.min(Math.log(2), 0.72 / Math.sqrt(Math.sqrt(limit)));
    }

    private void timeCalls() {
        double busy = low.busyNanos() + high.busyNanos();
        long successes = low.successes() + high.successes();
        if (low.nanos() + high.nanos() < 0.9 * windowNanos()) {
            // In the short end of a cycle too few calls end.
            return;
        }
        if (successes > 0) {
            callNanos = Math.max(busy / (successes + low.failures() + high.failures()), low.callNanos());
        } else if (low.failures() + high.failures() == 0 && running > 0) {
            // No call has ended, so the window is too short, or the calls hang. Try twice the length.
            callNanos = 1.5 * windowMillis * 1e6 / CALLS_A_WINDOW;
        }
    }

    /** Members must agree on the length. So at the capacity, where calls' times differ by chance, it is slow to halve. */
    private void fitWindow() {
        double wanted = CALLS_A_WINDOW * callNanos;
        double halveUnder = steps.hasFoundCapacity() ? 0.35 : 0.5;
        while (windowMillis > SHORTEST_WINDOW_MILLIS && wanted < halveUnder * windowNanos()) {
            windowMillis /= 2;
        }
        while (windowMillis < LONGEST_WINDOW_MILLIS && wanted > windowNanos()) {
            windowMillis *= 2;
        }
    }

    private void judge() {
        long half = windowNanos() / 2;
        CallWindow first = low.nanos() >= half ? low : high;
        if (first.timed() + first.failures() == 0 && first.workWaited() && first.meanRunning() > lowLimit - 0.5) {
            // Slow calls hold every place. One more may get past them, and costs little if it does not.
            base = Math.min(max, base + 1);
        } else if (low.nanos() < half || high.nanos() < half) {
            return;
        } else if (!low.workWaited() || low.meanRunning() < 0.6 * lowLimit) {
            dropUnused();
        } else if (low.isMeasured() && high.isMeasured() && highLimit > lowLimit) {
            move(steps.factor(low, high, Math.log((double) highLimit / lowLimit)));
        }
    }

    /** A limit above what steady work uses is never tried, though that work may already be too much. */
    private void dropUnused() {
        steps.endStreak();
        boolean steadyWork = high.timed() > 0 && high.failures() == 0 && high.meanRunning() > high.peak() / 2.0;
        if (steadyWork && !rejections.isInForce() && high.peak() < highLimit) {
            base = Math.min(base, Math.max(2, Math.max(0.8 * base, 0.75 * high.peak())));
        }
    }

    private void queueChecked(QueueCheck.Result result) {
        double capacity = result.capacity() + steps.longCalls();
        // A small fall is left to the experiments, which measure it better.
        boolean falls = capacity < base * 2 / 3;
        if (falls) {
            base = Math.max(1, capacity);
            steps.capacityFound();
        }
        if (falls || CALLS_A_WINDOW * result.callNanos() > windowNanos()) {
            callNanos = result.callNanos();
            inCycle = false;
        }
    }

    private void move(double factor) {
        if (factor < 1) {
            base = Math.max(1, factor * Math.min(base, highestLowLimit() + 0.5));
        } else if (base <= rejections.ceiling()) {
            base = Math.min(max, factor * base);
        }
    }
}
