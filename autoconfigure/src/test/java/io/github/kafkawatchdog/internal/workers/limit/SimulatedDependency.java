package io.github.kafkawatchdog.internal.workers.limit;

import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MICROS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MILLIS;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import java.util.function.LongSupplier;

/** What a listener calls: it serves so many calls at once, and keeps the figures by which a limit is judged. */
final class SimulatedDependency {

    static final int UNLIMITED = Integer.MAX_VALUE;

    /** What happens to a call that is over the capacity. */
    enum Excess {
        QUEUES,
        /** The newest call goes first, as at a lock that is not fair. */
        QUEUES_UNFAIRLY,
        /** All calls take turns of 3 ms, as on a processor. */
        TAKES_TURNS,
        IS_REJECTED
    }

    /** The figures of one stretch of time. Utilization is the share of the capacity that served calls. */
    record Figures(
            double perSecond,
            double utilization,
            double meanCalls,
            int peakCalls,
            double rejected,
            double meanMillis) {}

    private record Call(long left, Consumer<Boolean> done) {}

    int capacity;
    LongSupplier cost;
    long rejectionTime = 500 * MICROS;
    boolean down;

    private final Simulation simulation;
    private final Excess excess;
    private final Deque<Call> queue = new ArrayDeque<>();
    private int serving;

    private long updatedAt;
    private double servingNanos;
    private double presentNanos;
    private long served;
    private long rejected;
    private int peak;

    SimulatedDependency(Simulation simulation, int capacity, long cost, Excess excess) {
        this.simulation = simulation;
        this.capacity = capacity;
        this.cost = () -> simulation.about(cost);
        this.excess = excess;
    }

    void call(Consumer<Boolean> done) {
        account();
        if (down || (excess == Excess.IS_REJECTED && serving >= capacity)) {
            rejected++;
            simulation.after(simulation.about(rejectionTime), () -> done.accept(false));
            return;
        }
        queue.add(new Call(cost.getAsLong(), done));
        peak = Math.max(peak, serving + queue.size());
        serve();
    }

    /** Runs the simulation for this long, and returns the figures of that time. */
    Figures measure(long duration) {
        account();
        servingNanos = 0;
        presentNanos = 0;
        served = 0;
        rejected = 0;
        peak = serving + queue.size();
        simulation.run(duration);
        account();
        return new Figures(
                served * 1e9 / duration,
                servingNanos / duration / capacity,
                presentNanos / duration,
                peak,
                (double) rejected / Math.max(1, served + rejected),
                presentNanos / Math.max(1, served) / MILLIS);
    }

    private void serve() {
        while (serving < capacity && !queue.isEmpty()) {
            Call call = excess == Excess.QUEUES_UNFAIRLY ? queue.removeLast() : queue.removeFirst();
            long turn = excess == Excess.TAKES_TURNS ? Math.min(call.left(), 3 * MILLIS) : call.left();
            serving++;
            simulation.after(turn, () -> endTurn(call, turn));
        }
    }

    private void endTurn(Call call, long turn) {
        account();
        serving--;
        if (turn < call.left()) {
            queue.add(new Call(call.left() - turn, call.done()));
        } else {
            served++;
            call.done().accept(true);
        }
        serve();
    }

    private void account() {
        long elapsed = simulation.now() - updatedAt;
        servingNanos += (double) serving * elapsed;
        presentNanos += (double) (serving + queue.size()) * elapsed;
        updatedAt = simulation.now();
    }
}
