package io.github.kafkawatchdog.internal.workers.limit;

import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MICROS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MILLIS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.SECONDS;

import java.util.ArrayDeque;
import java.util.Deque;

/** A consumer on workers. It retries a failed record at once, up to ten attempts, as Spring does by default. */
final class SimulatedMember {

    /** How often the scheduler lets a record fail at too many calls at once without using an attempt. */
    private static final int REPEATS = 2;

    private record Attempt(int number, int repeats, boolean poison) {}

    final AutoLimit auto;

    /** If above zero, this is the limit and {@link #auto} is ignored. */
    int fixed;

    /** The most calls that the keys, or another limit, allow at once. */
    int keys = Integer.MAX_VALUE;

    long backlog = Long.MAX_VALUE;
    double poisonShare;

    /** Whether poison fails before it reaches the dependency, as in a validation. */
    boolean poisonFailsAtOnce;

    int attempts = 10;
    long clockErrorMillis;

    /** The time from the end of one call to the start of the next. */
    long handOver = 50 * MICROS;

    long handled;
    long goodRecordsGivenUp;

    private final Simulation simulation;
    private final SimulatedDependency dependency;
    private final Deque<Attempt> retries = new ArrayDeque<>();
    private int running;

    SimulatedMember(Simulation simulation, SimulatedDependency dependency, int max) {
        this.simulation = simulation;
        this.dependency = dependency;
        this.auto = new AutoLimit(max);
        simulation.after(
                simulation.random.nextLong(100 * MILLIS), () -> simulation.every(100 * MILLIS, this::startCalls));
    }

    /** Replaces the endless backlog by records that arrive at random. */
    void receive(double perSecond) {
        backlog = 0;
        awaitRecord(perSecond);
    }

    private void awaitRecord(double perSecond) {
        simulation.after((long) (simulation.random.nextExponential() * SECONDS / perSecond), () -> {
            backlog++;
            startCalls();
            awaitRecord(perSecond);
        });
    }

    private void startCalls() {
        int limit = fixed > 0 ? fixed : auto.limit(simulation.now(), simulation.wallMillis() + clockErrorMillis);
        while (running < limit && isRecordReady()) {
            Attempt attempt = retries.isEmpty() ? nextRecord() : retries.remove();
            long startedAt = simulation.now();
            int callsAtOnce = ++running;
            if (attempt.poison() && poisonFailsAtOnce) {
                simulation.after(simulation.about(MILLIS), () -> end(attempt, startedAt, callsAtOnce, false));
            } else {
                dependency.call(served -> end(attempt, startedAt, callsAtOnce, served && !attempt.poison()));
            }
        }
        auto.demand(simulation.now(), running, isRecordReady());
    }

    private boolean isRecordReady() {
        return running < keys && (backlog > 0 || !retries.isEmpty());
    }

    private Attempt nextRecord() {
        backlog--;
        return new Attempt(1, 0, simulation.random.nextDouble() < poisonShare);
    }

    private void end(Attempt attempt, long startedAt, int callsAtOnce, boolean succeeded) {
        running--;
        if (succeeded || (attempt.number() == 1 && attempt.repeats() == 0)) {
            auto.callEnded(startedAt, simulation.now(), 1, succeeded);
        } else {
            auto.callFailedAgain(startedAt, simulation.now());
        }
        auto.demand(simulation.now(), running, false);
        if (succeeded) {
            handled++;
        } else if (attempt.repeats() < REPEATS && auto.wasTryingTooMany(callsAtOnce)) {
            Attempt repeat = new Attempt(attempt.number(), attempt.repeats() + 1, attempt.poison());
            simulation.after(auto.repeatDelay(), () -> retries.add(repeat));
        } else if (attempt.number() < attempts) {
            retries.add(new Attempt(attempt.number() + 1, attempt.repeats(), attempt.poison()));
        } else if (!attempt.poison()) {
            goodRecordsGivenUp++;
        }
        if (handOver == 0) {
            startCalls();
        } else {
            simulation.after(simulation.about(handOver), this::startCalls);
        }
    }
}
