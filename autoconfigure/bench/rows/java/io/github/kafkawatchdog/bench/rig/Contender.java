package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;

/** One line of a comparison. */
public record Contender(String name, Runner runner, Seat seat) {

    public static Contender stock(Library stock, Seat seat, int perPoll) {
        return new Contender("Stock at " + perPoll, stock, seat.perPoll(perPoll));
    }

    /** The same again, to show what the machine's noise alone does to a ratio. */
    public Contender twin() {
        return new Contender(name + ", again", runner, seat);
    }

    public <R extends Serializable> R run(Trial<R> trial) {
        return runner.run(trial, seat.inNewGroup());
    }
}
