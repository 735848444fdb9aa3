package io.github.kafkawatchdog.bench.rig;

import java.io.Serializable;
import java.util.function.Function;

/** One line of a comparison. */
public record Contender(String name, Function<Trial, Outcome> runner) {

    /** What the peer's JVM is asked. */
    public record Request(Trial trial, Seat seat) implements Serializable {}

    public static Contender of(String name, Library library, Seat seat) {
        return new Contender(name, trial -> trial.run(library, seat.inNewGroup()));
    }

    public static Contender stock(Library stock, Seat seat, int perPoll) {
        return of("Stock, " + perPoll + " a poll", stock, seat.perPoll(perPoll));
    }

    public static Contender peer(Child peer, Seat seat) {
        return new Contender(
                "Parallel Consumer", trial -> peer.ask(new Request(trial, seat.inNewGroup()), Outcome.class));
    }

    /** The same again, to show what the machine's noise alone does to a ratio. */
    public Contender twin() {
        return new Contender(name + ", again", runner);
    }

    public Outcome run(Trial trial) {
        return runner.apply(trial);
    }
}
