package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;

/**
 * What one member did with a topic.
 *
 * @param seconds from its first record to its last, or to the time limit
 * @param distinct the records handled, not counting repeats
 * @param freeRate records a second over the stretches of records that cost nothing
 * @param mostAhead the most records that were ever deserialized and not yet begun
 */
public record Outcome(
        double seconds,
        int distinct,
        int repeats,
        int evictions,
        double freeRate,
        double bytesRead,
        long deserialized,
        long mostAhead)
        implements Serializable {

    Outcome withEvictions(int count) {
        return new Outcome(seconds, distinct, repeats, count, freeRate, bytesRead, deserialized, mostAhead);
    }

    public double rate() {
        return distinct / seconds;
    }
}
