package io.github.kafkawatchdog.internal.workers.limit;

/**
 * Keeps the calls at once under the number at which a dependency rejects them.
 *
 * <p>One call too many can be rejected thousands of times a second, so this cannot wait for an experiment. Each failure
 * takes away the place of the call that failed, and successes earn places back: slowly while each new place fails
 * again, and twice as fast each time that one does not. Failures that are as common at an experiment's low limit as at
 * its high one, such as poison's, cost no place, since fewer calls would not cure them.
 */
final class RejectionCeiling {

    private static final int NONE = Integer.MAX_VALUE;

    /** The price in successes from which a ceiling is the dependency's own. Probing it has under 3% of calls rejected. */
    private static final int CONFIRMED_PRICE = 48;

    private int ceiling = NONE;
    private long price = 1;
    private long earned;
    private boolean loweredSinceRaise;

    /** Failures for each success, whatever the number of calls at once. */
    private double usualFailures;

    private double lastLowFailures;
    private double excusedFailures;

    // Of the present experiment.
    private long lowFailures;
    private long highFailures;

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

    /**
     * Takes a record's first failure, in a call that began while the experiment allowed {@code level} at once. Returns
     * whether that took a place away.
     */
    boolean failed(int level, boolean atLowLimit) {
        lowFailures += atLowLimit ? 1 : 0;
        highFailures += atLowLimit ? 0 : 1;
        if (excusedFailures >= 1) {
            excusedFailures--;
            return false;
        }
        int left = Math.min(ceiling, level) - 1;
        ceiling = Math.max(1, left);
        loweredSinceRaise = true;
        if (left == 0) {
            // Even one call fails, as in an outage, so nothing is known of the capacity any more.
            price = 1;
        }
        return left > 0;
    }

    /** Takes a success, while the experiment allows {@code level} calls at once, and {@code highLevel} at most. */
    void succeeded(int level, int highLevel) {
        excusedFailures = Math.min(excusedFailures + 2 * usualFailures, mostExcused());
        boolean untried = isInForce() && ceiling > level;
        if (isConfirmed()) {
            earned++;
        } else if (!untried && ++earned >= price) {
            raise(highLevel);
        }
    }

    /** A confirmed ceiling rises only here, when the group's low limits have left places free for whoever comes first. */
    void highWindowBegins(int highLevel) {
        if (isConfirmed() && earned >= price) {
            raise(highLevel);
        }
    }

    private void raise(int highLevel) {
        earned = 0;
        price = loweredSinceRaise ? Math.min(CONFIRMED_PRICE, 2 * price) : Math.max(1, price / 2);
        loweredSinceRaise = false;
        ceiling = ceiling >= highLevel ? NONE : ceiling + 1;
    }

    /** Learns the usual failures from an experiment's low window. */
    void experimentEnded(long lowSuccesses, long highSuccesses) {
        if (lowSuccesses > 0) {
            double atLow = (double) lowFailures / lowSuccesses;
            double expected = atLow * highSuccesses;
            // Then the low limit may be rejected too. To excuse that would bring more calls, and more rejections.
            boolean moreAtHigh = highFailures - expected > 2 * Math.sqrt(highFailures + expected);
            learn(moreAtHigh ? Math.min(atLow, usualFailures) : atLow);
        }
        lowFailures = 0;
        highFailures = 0;
    }

    private void learn(double now) {
        // One window alone may have met a fall in capacity, or an outage.
        double repeated = Math.min(now, lastLowFailures);
        lastLowFailures = now;
        boolean poisonBegan = repeated > 2 * usualFailures + 0.01;
        usualFailures =
                Math.max(repeated, usualFailures + (Math.min(now, 3 * usualFailures + 0.02) - usualFailures) / 4);
        if (poisonBegan) {
            price = 1;
            excusedFailures = mostExcused();
        }
    }

    /** Enough for the poison records that chance brings together. */
    private double mostExcused() {
        return 50 * Math.sqrt(usualFailures);
    }
}
