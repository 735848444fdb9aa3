package io.github.kafkawatchdog.internal.workers.limit;

/**
 * Keeps the calls at once under the number at which a dependency rejects them.
 *
 * <p>One call too many can be rejected thousands of times a second, so this cannot wait for an experiment. Each failure
 * takes away the place of the call that failed, and successes earn places back: slowly while each new place fails
 * again, and twice as fast each time that one does not. Two kinds of failure cost no place, since fewer calls would not
 * cure them: as many as also occur at the low limit of the experiments (poison), and a run that spares no call (an
 * outage).
 */
final class RejectionCeiling {

    private static final int NONE = Integer.MAX_VALUE;

    /** The price in successes from which a ceiling is the dependency's own. Probing it has under 3% of calls rejected. */
    private static final int CONFIRMED_PRICE = 48;

    /** One window's successes, so that each member of a group tries one more place a cycle, and their shares even out. */
    private long highestPrice = CONFIRMED_PRICE;

    private int ceiling = NONE;
    private long price = 1;
    private long earned;
    private boolean loweredSinceRaise;

    /** Failures for each success, whatever the number of calls at once. */
    private double usualFailures;

    private double lastLowFailures;
    private double excusedFailures;

    // A run of failures ends when a call that began after its first one succeeds.
    private boolean inRun;
    private long runBeganAt;
    private int ceilingBeforeRun;
    private long priceBeforeRun;
    private boolean runSparedNone;

    int ceiling() {
        return ceiling;
    }

    boolean isInForce() {
        return ceiling != NONE;
    }

    /** Whether places that were given back have failed again, several times over. */
    boolean isConfirmed() {
        return isInForce() && price >= CONFIRMED_PRICE;
    }

    /** Takes a failure, while the experiment allows {@code level} calls at once. */
    void failed(long now, int level) {
        if (!inRun) {
            inRun = true;
            runBeganAt = now;
            ceilingBeforeRun = ceiling;
            priceBeforeRun = price;
        }
        if (excusedFailures >= 1) {
            excusedFailures--;
            return;
        }
        int left = Math.min(ceiling, level) - 1;
        runSparedNone |= left == 0;
        ceiling = Math.max(1, left);
        loweredSinceRaise = true;
    }

    /** Takes a success, while the experiment allows {@code level} calls at once, and {@code highLevel} at most. */
    void succeeded(long startedAt, int level, int highLevel) {
        if (inRun && startedAt - runBeganAt >= 0) {
            if (runSparedNone) {
                ceiling = ceilingBeforeRun;
                price = priceBeforeRun;
            }
            inRun = false;
            runSparedNone = false;
        }
        excusedFailures = Math.min(excusedFailures + 2 * usualFailures, mostExcused());
        boolean untried = isInForce() && ceiling > level;
        if (!untried && ++earned >= price) {
            earned = 0;
            price = loweredSinceRaise ? Math.min(highestPrice, 2 * price) : Math.max(1, price / 2);
            loweredSinceRaise = false;
            ceiling = ceiling >= highLevel ? NONE : ceiling + 1;
        }
    }

    /** Learns the usual failures from the low half of an experiment, which stays under the ceiling. */
    void lowWindowEnded(long failures, long successes) {
        if (successes == 0) {
            return;
        }
        double now = (double) failures / successes;
        // One window alone may have met a fall in capacity, or an outage.
        double repeated = Math.min(now, lastLowFailures);
        lastLowFailures = now;
        boolean poisonBegan = repeated > 2 * usualFailures + 0.01;
        usualFailures =
                Math.max(repeated, usualFailures + (Math.min(now, 3 * usualFailures + 0.02) - usualFailures) / 4);
        if (poisonBegan) {
            ceiling = NONE;
            price = 1;
            excusedFailures = mostExcused();
        }
    }

    void highWindowEnded(long successes) {
        highestPrice = Math.max(CONFIRMED_PRICE, successes);
        price = Math.min(price, highestPrice);
    }

    /** Enough for the retries of a few poison records, which fail one after another. */
    private double mostExcused() {
        return 100 * Math.sqrt(usualFailures);
    }
}
