package io.github.kafkawatchdog.internal.workers.limit;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.SplittableRandom;

/** A seeded discrete-event simulation. Times are nanoseconds. */
final class Simulation {

    static final long MICROS = 1000;
    static final long MILLIS = 1000 * MICROS;
    static final long SECONDS = 1000 * MILLIS;

    private record Event(long at, long sequence, Runnable action) {}

    final SplittableRandom random;

    private final PriorityQueue<Event> events =
            new PriorityQueue<>(Comparator.comparingLong(Event::at).thenComparingLong(Event::sequence));
    private final long wallOrigin;
    private long sequence;
    private long now;

    Simulation(long seed) {
        random = new SplittableRandom(seed);
        // The origin of System.nanoTime() is arbitrary, and may be negative.
        now = random.nextLong(-100 * SECONDS, 100 * SECONDS);
        wallOrigin = 1_700_000_000_000L + random.nextLong(1_000_000);
    }

    long now() {
        return now;
    }

    long wallMillis() {
        return wallOrigin + Math.floorDiv(now, MILLIS);
    }

    void after(long delay, Runnable action) {
        events.add(new Event(now + delay, sequence++, action));
    }

    void every(long period, Runnable action) {
        after(period, () -> {
            action.run();
            every(period, action);
        });
    }

    void run(long duration) {
        long end = now + duration;
        while (!events.isEmpty() && events.peek().at() <= end) {
            Event event = events.poll();
            now = event.at();
            event.action().run();
        }
        now = end;
    }

    /** Returns the time, give or take a tenth. */
    long about(long nanos) {
        return (long) (nanos * random.nextDouble(0.9, 1.1));
    }
}
