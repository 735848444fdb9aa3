package io.github.kafkawatchdog.internal.workers.limit;

import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MILLIS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Listeners of 64 workers on a simulated pool of 10 connections, which refuses a thread that has waited 30 s. */
class PoolLimitTest {

    private static final int WORKERS = 64;
    private static final int CONNECTIONS = 10;

    private record Waiter(int id, long holds, Consumer<Boolean> done) {}

    private final Simulation simulation = new Simulation(Long.getLong("seed", 1));
    private final Deque<Waiter> waiters = new ArrayDeque<>();
    private int free = CONNECTIONS;
    private int requests;
    private int refusals;

    private void useConnection(long holds, Consumer<Boolean> done) {
        Waiter waiter = new Waiter(requests++, holds, done);
        waiters.add(waiter);
        handOut();
        if (waiter.equals(waiters.peekLast())) {
            simulation.after(30 * SECONDS, () -> {
                if (waiters.remove(waiter)) {
                    refusals++;
                    done.accept(false);
                }
            });
        }
    }

    private void handOut() {
        while (free > 0 && !waiters.isEmpty()) {
            Waiter waiter = waiters.remove();
            free--;
            simulation.after(simulation.about(waiter.holds()), () -> {
                free++;
                handOut();
                waiter.done().accept(true);
            });
        }
    }

    /** Another thread that takes one connection after another. */
    private void neighbour(long holds) {
        useConnection(holds, served -> neighbour(holds));
    }

    private final class Listener {
        final PoolLimit limit = new PoolLimit(WORKERS, CONNECTIONS);
        long withConnection;
        long withoutConnection;
        boolean obeysLimit = true;
        int running;
        int handled;

        Listener(long withConnection, long withoutConnection) {
            this.withConnection = withConnection;
            this.withoutConnection = withoutConnection;
            simulation.every(100 * MILLIS, () -> {
                limit.sampled(simulation.now(), waiters.size(), running);
                startCalls();
            });
        }

        private void startCalls() {
            while (running < (obeysLimit ? limit.limit(simulation.now()) : WORKERS)) {
                running++;
                long startedAt = simulation.now();
                if (withConnection > 0) {
                    useConnection(withConnection, served -> finish(startedAt, served));
                } else {
                    finish(startedAt, true);
                }
            }
        }

        private void finish(long startedAt, boolean served) {
            if (!served) {
                limit.connectionRefused(startedAt, simulation.now(), running);
            }
            simulation.after(simulation.about(withoutConnection), () -> {
                running--;
                handled += served ? 1 : 0;
                startCalls();
            });
        }

        /** The mean number of calls at once that did work, over the given time. */
        double usefulCalls(long duration) {
            handled = 0;
            simulation.run(duration);
            return (double) handled * (withConnection + withoutConnection) / duration;
        }
    }

    @Test
    void withoutTheLimitThePoolRefuses() {
        new Listener(8 * SECONDS, 0).obeysLimit = false;
        simulation.run(60 * SECONDS);
        assertThat(refusals).isPositive();
    }

    @ParameterizedTest
    @CsvSource({"20,1", "8000,1", "20000,1", "20,3", "8000,3"})
    void nobodyTimesOutBehindCallsThatHoldAConnectionThroughout(long millis, int consumers) {
        Listener[] listeners = new Listener[consumers];
        for (int i = 0; i < consumers; i++) {
            listeners[i] = new Listener(millis * MILLIS, 0);
        }
        simulation.every(SECONDS, () -> useConnection(5 * MILLIS, served -> {}));
        simulation.run(400 * SECONDS);
        assertThat(refusals).isZero();
        double busy = 0;
        for (Listener listener : listeners) {
            busy += listener.handled * millis / 400_000.0;
        }
        assertThat(busy).isGreaterThan(0.7 * CONNECTIONS);
    }

    @Test
    void nobodyTimesOutWhenQuickCallsTurnSlowAndTheLimitReturnsWhenTheyLetGo() {
        Listener listener = new Listener(20 * MILLIS, 0);
        simulation.every(SECONDS, () -> useConnection(5 * MILLIS, served -> {}));
        simulation.run(10 * SECONDS);
        listener.withConnection = 8 * SECONDS;
        simulation.run(120 * SECONDS);
        assertThat(refusals).isZero();
        listener.withConnection = MILLIS;
        listener.withoutConnection = 50 * MILLIS;
        simulation.run(12 * SECONDS);
        assertThat(listener.usefulCalls(SECONDS)).isGreaterThan(0.95 * WORKERS);
    }

    @ParameterizedTest
    @ValueSource(longs = {0, 2 * MILLIS})
    void aListenerThatHoldsConnectionsBrieflyOrNotAtAllGetsAllItsWorkers(long withConnection) {
        Listener listener = new Listener(withConnection, 20 * MILLIS);
        simulation.run(SECONDS);
        assertThat(listener.usefulCalls(30 * SECONDS)).isGreaterThan(0.97 * WORKERS);
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 5})
    void waitersThatAreSomeoneElsesDoNotLimitAListener(int secondsBefore) {
        Listener listener = new Listener(0, 20 * MILLIS);
        simulation.run(secondsBefore * SECONDS);
        for (int i = 0; i < 50; i++) {
            neighbour(100 * MILLIS);
        }
        simulation.run(3 * SECONDS);
        assertThat(listener.usefulCalls(30 * SECONDS)).isGreaterThan(0.97 * WORKERS);
    }

    @Test
    void refusalsLowerTheLimitOnceForAllCallsThatWereWaiting() {
        PoolLimit limit = new PoolLimit(WORKERS, Integer.MAX_VALUE);
        limit.connectionRefused(0, 30 * SECONDS, WORKERS);
        limit.connectionRefused(0, 30 * SECONDS, WORKERS - 1);
        assertThat(limit.limit(30 * SECONDS)).isEqualTo(32);
        limit.connectionRefused(31 * SECONDS, 61 * SECONDS, 32);
        assertThat(limit.limit(61 * SECONDS)).isEqualTo(16);
    }

    @Test
    void aPoolThatIsNeverSampledIsTriedAgainAfterAsLongAsItTookToRefuse() {
        PoolLimit limit = new PoolLimit(WORKERS, Integer.MAX_VALUE);
        limit.connectionRefused(0, 30 * SECONDS, WORKERS);
        assertThat(limit.limit(59 * SECONDS)).isEqualTo(32);
        assertThat(limit.limit(60 * SECONDS)).isEqualTo(WORKERS);
    }

    @Test
    void theLimitIsBackWithinSixSecondsOfTheDatabase() {
        Listener listener = new Listener(MILLIS, 50 * MILLIS);
        simulation.run(5 * SECONDS);
        free -= CONNECTIONS;
        simulation.run(100 * SECONDS);
        assertThat(refusals).isPositive();
        free += CONNECTIONS;
        handOut();
        simulation.run(5 * SECONDS);
        assertThat(listener.usefulCalls(SECONDS)).isGreaterThan(0.95 * WORKERS);
    }
}
