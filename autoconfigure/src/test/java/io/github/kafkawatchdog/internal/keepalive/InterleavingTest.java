package io.github.kafkawatchdog.internal.keepalive;

import static io.github.kafkawatchdog.internal.keepalive.SharedClientFixture.offsets;
import static io.github.kafkawatchdog.testkit.fake.FakeClient.P0;
import static io.github.kafkawatchdog.testkit.fake.FakeClient.P1;
import static io.github.kafkawatchdog.testkit.fake.FakeClient.P2;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.fake.FakeClient;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.common.errors.WakeupException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.TestReporter;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Runs the container and the watchdog in every order with up to three preemptions. A thread can be preempted before it
 * locks, after it unlocks, inside each call to the client, and as it reads the time.
 */
class InterleavingTest {

    private static final int PREEMPTIONS = Integer.getInteger("test.preemptions", 3);

    private enum Locking {
        SOUND,
        NONE,
        CHECK_THEN_SET,
        NEVER_RELEASED
    }

    private enum Ending {
        POLL,
        CLOSE,
        /** With a third thread, which multiplies the orders, and so with one preemption less. */
        WOKEN_POLL
    }

    @AutoClose("shutdownNow")
    private final ExecutorService threads = Executors.newCachedThreadPool();

    @ParameterizedTest
    @EnumSource
    void noOrderBreaksTheHandOver(Ending ending, TestReporter reporter) {
        Set<List<String>> outcomes = new HashSet<>();
        int orders = 0;
        int preemptions = ending == Ending.WOKEN_POLL ? PREEMPTIONS - 1 : PREEMPTIONS;
        for (Schedule order = new Schedule(preemptions); order != null; order = order.next()) {
            Trial trial = new Trial(order, Locking.SOUND, ending);
            assertThat(trial.run()).as("faults in order %s", order).isEmpty();
            outcomes.add(trial.fixture.heard);
            orders++;
        }
        reporter.publishEntry("orders", String.valueOf(orders));

        // Both threads have met the rebalance.
        assertThat(outcomes).contains(List.of("LOST [orders-0]", "ASSIGNED [orders-2]"));
        assertThat(outcomes).anyMatch(heard -> !heard.contains("LOST [orders-0]"));
    }

    @ParameterizedTest
    @CsvSource({
        "NONE, two threads in the client",
        "CHECK_THEN_SET, two threads in the client",
        "NEVER_RELEASED, deadlock"
    })
    void aBrokenLockIsCaught(Locking locking, String fault) {
        Schedule order = new Schedule(2);
        while (order != null && !new Trial(order, locking, Ending.POLL).run().contains(fault)) {
            order = order.next();
        }

        assertThat(order).as("an order with the fault").isNotNull();
    }

    /** A call on partition 0 and 1 ends as the watchdog starts. The next polls take 0 away, and then assign 2. */
    private final class Trial {

        private final Schedule schedule;
        private final Ending ending;
        private final SharedClientFixture fixture;
        private final FakeClient client;
        private final KeepAlive keepAlive;
        private long now = 3;
        private boolean callIsOver;
        private boolean caughtUp;
        private Thread watchdog;
        private Thread waker;
        private int wakeups;
        private int answers;

        Trial(Schedule schedule, Locking locking, Ending ending) {
            this.schedule = schedule;
            this.ending = ending;
            this.fixture = new SharedClientFixture(Map.of("enable.auto.commit", true), new SteppingLock(locking));
            this.client = fixture.client;
            this.keepAlive = new KeepAlive(
                    fixture.shared, Duration.ofNanos(8), Duration.ofNanos(4), () -> now, Runnable::run, () -> now++);
        }

        List<String> run() {
            client.returnTen(P1);
            fixture.containerPolls();
            fixture.container.commitAsync(offsets(0, P1), (offsets, failure) -> {
                answers++;
                require(Thread.currentThread() != watchdog, "a commit callback on the watchdog's thread");
            });
            client.oneInEachPoll.addAll(List.of(() -> client.takeAway(P0, false), () -> client.assign(P2)));
            client.inCall = this::inCall;
            fixture.inCallback = (change, partitions) ->
                    require(Thread.currentThread() != watchdog, "a rebalance callback on the watchdog's thread");

            List<Runnable> cast = new ArrayList<>(List.of(this::container, this::watchdog));
            if (ending == Ending.WOKEN_POLL) {
                cast.add(this::waker);
            }
            client.faults.addAll(schedule.run(threads, cast));
            if (ending != Ending.CLOSE && client.faults.isEmpty()) {
                woken(fixture::containerPolls);
                require(
                        wakeups == (ending == Ending.WOKEN_POLL ? 1 : 0),
                        "the wakeup was thrown " + wakeups + " times");
                require(answers == 1, "the commit was answered " + answers + " times");
            }
            return client.faults;
        }

        private void container() {
            require(fixture.container.paused().isEmpty(), "the watchdog's pause showed");
            require(fixture.container.position(P1) == 10, "the watchdog's seek showed");
            woken(() -> fixture.container.commitSync(offsets(10, P0, P1)));
            require(fixture.container.groupMetadata().generationId() == 1, "a transaction was not fenced");
            if (ending == Ending.CLOSE) {
                fixture.container.close();
                require(client.positions.containsKey(P0) || fixture.heard.contains("LOST [orders-0]"), "a loss untold");
                return;
            }
            callIsOver = true;
            woken(() -> {
                fixture.shared.endGap();
                caughtUp = true;
                fixture.container.poll(Duration.ZERO);
            });
        }

        private void watchdog() {
            watchdog = Thread.currentThread();
            keepAlive.check(
                    tick -> {
                        long callTime = callIsOver ? 0 : tick;
                        schedule.step();
                        return callTime;
                    },
                    4);
            watchdog = null;
        }

        private void waker() {
            waker = Thread.currentThread();
            fixture.container.wakeup();
            fixture.container.metrics();
            waker = null;
        }

        private void inCall(String name) {
            schedule.step();
            if (name.equals("poll") && Thread.currentThread() == watchdog) {
                require(!caughtUp, "the watchdog polled for a gap that was over");
                require(client.paused.equals(client.positions.keySet()), "the watchdog could have fetched");
                require(client.positions.get(P1) == 0, "auto-commit could have covered the running call");
            }
        }

        private void woken(Runnable blockingCall) {
            try {
                blockingCall.run();
            } catch (WakeupException wakeup) {
                wakeups++;
            }
        }

        private void require(boolean condition, String otherwise) {
            if (!condition) {
                client.faults.add(otherwise);
            }
        }

        /** Waits in the schedule instead of parking, and has the flaw that it is asked to have. */
        @SuppressWarnings("serial")
        private final class SteppingLock extends ReentrantLock {

            private final Locking locking;
            private Thread owner;
            private int holds;

            SteppingLock(Locking locking) {
                this.locking = locking;
            }

            @Override
            public void lock() {
                Thread self = Thread.currentThread();
                require(self != waker, "wakeup() or metrics() took the lock");
                schedule.await(() -> locking == Locking.NONE || holds == 0 || owner == self);
                if (locking == Locking.CHECK_THEN_SET) {
                    schedule.step();
                }
                owner = self;
                holds++;
            }

            @Override
            public void lockInterruptibly() {
                lock();
            }

            @Override
            public void unlock() {
                if (locking != Locking.NEVER_RELEASED || Thread.currentThread() != watchdog) {
                    holds--;
                }
                schedule.step();
            }
        }
    }
}
