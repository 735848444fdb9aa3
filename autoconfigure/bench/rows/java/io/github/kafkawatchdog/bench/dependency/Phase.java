package io.github.kafkawatchdog.bench.dependency;

import java.io.Serializable;

/**
 * A stretch of time in which the dependency and the group stay as they are.
 *
 * @param capacity the calls that the dependency serves at once
 * @param slowdown multiplies what each record says that it costs
 */
record Phase(int seconds, int capacity, double slowdown, Failing failing, int members) implements Serializable {

    /** More than any group here has workers. */
    static final int UNLIMITED = 1000;

    /** Which calls fail, after taking their usual time. */
    enum Failing {
        NONE,
        ALL,
        FIRST_OF_ONE_RECORD_IN_50
    }

    static Phase of(int seconds, int capacity) {
        return new Phase(seconds, capacity, 1, Failing.NONE, 1);
    }

    Phase slower(double times) {
        return new Phase(seconds, capacity, times, failing, members);
    }

    Phase with(Failing calls) {
        return new Phase(seconds, capacity, slowdown, calls, members);
    }

    Phase withMembers(int count) {
        return new Phase(seconds, capacity, slowdown, failing, count);
    }
}
