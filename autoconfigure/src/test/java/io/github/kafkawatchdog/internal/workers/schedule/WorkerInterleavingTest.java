package io.github.kafkawatchdog.internal.workers.schedule;

import static io.github.kafkawatchdog.internal.workers.schedule.Fixtures.ORDERS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.keepalive.Schedule;
import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.settings.Order;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/**
 * The pump and two workers, in every order of their steps with up to two preemptions. No wait here times out, so a lost
 * signal shows as a deadlock.
 */
class WorkerInterleavingTest {

    private static final long FOR_EVER = Long.MAX_VALUE / 4;

    @AutoClose("shutdownNow")
    final ExecutorService threads = Executors.newCachedThreadPool();

    private void inEveryOrder(Function<Rig, List<Runnable>> tasks, Consumer<Rig> check) {
        int orders = 0;
        for (Schedule schedule = new Schedule(2); schedule != null; schedule = schedule.next()) {
            Rig rig = new Rig(schedule);
            assertThat(schedule.run(threads, tasks.apply(rig)))
                    .as("order %s", schedule)
                    .isEmpty();
            check.accept(rig);
            orders++;
        }
        assertThat(orders).isGreaterThan(10);
    }

    @Test
    void everyRecordReachesASleepingWorkerOnceWhileThePumpTakesBackWhatIsNotBegun() {
        inEveryOrder(
                rig -> List.of(() -> rig.work(1), () -> rig.work(2), () -> {
                    rig.add("aab");
                    rig.shared.update(scheduler -> scheduler.tick(FOR_EVER));
                    rig.await(() -> rig.partition.unfinished() == 0);
                    rig.shared.stop();
                }),
                rig -> assertThat(rig.handled)
                        .containsExactlyInAnyOrder(0L, 1L, 2L)
                        .containsSubsequence(0L, 1L));
    }

    @Test
    void aRevocationCommitsExactlyWhatWasHandledAndNothingBeginsAfterIt() {
        inEveryOrder(
                rig -> {
                    rig.add("aab");
                    return List.of(() -> rig.work(1), () -> rig.work(2), () -> {
                        rig.shared.update(scheduler -> {
                            rig.partition.leaving = true;
                            scheduler.reclaim(rig.partition);
                        });
                        rig.await(() -> !rig.scheduler.hasWorkerOn(rig.partition));
                        rig.commit();
                        rig.shared.stop();
                    });
                },
                Rig::assertCommitIsExact);
    }

    @Test
    void aStopEndsEveryWorkerAndCommitsExactlyWhatWasHandled() {
        inEveryOrder(
                rig -> List.of(() -> rig.work(1), () -> rig.work(2), () -> {
                    rig.add("aab");
                    rig.shared.stop();
                    rig.await(rig.scheduler::haveAllEnded);
                    rig.commit();
                }),
                Rig::assertCommitIsExact);
    }

    @Test
    void aRecordWhosePartitionLeavesAndComesBackNeverOverlapsItself() {
        inEveryOrder(
                rig -> {
                    rig.add("aa");
                    return List.of(() -> rig.work(1), () -> rig.work(2), () -> {
                        rig.shared.update(scheduler -> scheduler.remove(rig.partition));
                        rig.add("aa");
                        rig.await(() -> rig.partition.unfinished() == 0);
                        rig.shared.stop();
                    });
                },
                rig -> assertThat(rig.handled).endsWith(0L, 1L));
    }

    @Test
    void thePumpNeverSitsInItsPollWhileAWorkerNeedsIt() {
        inEveryOrder(
                rig -> {
                    AtomicInteger asked = new AtomicInteger();
                    AtomicBoolean clientWoken = new AtomicBoolean();
                    Runnable worker = () -> {
                        asked.incrementAndGet();
                        rig.shared.pump.call();
                    };
                    return List.of(worker, worker, () -> {
                        for (rig.shared.pump.answer(); asked.get() < 2; rig.shared.pump.answer()) {
                            if (rig.shared.pump.pollBegins(() -> clientWoken.set(true))) {
                                rig.schedule.await(clientWoken::get);
                                clientWoken.set(false);
                            }
                            rig.shared.pump.pollEnded();
                        }
                        rig.handled.add((long) asked.get());
                    });
                },
                rig -> assertThat(rig.handled).containsExactly(2L));
    }

    private static final class Rig {
        final Schedule schedule;
        final SharedScheduler<String, String> shared;
        final Scheduler<String, String> scheduler;
        final List<Long> handled = new ArrayList<>();
        final Set<Object> busyKeys = new HashSet<>();
        PartitionQueue<String, String> partition;
        OffsetAndMetadata committed;
        boolean ready;

        Rig(Schedule schedule) {
            this.schedule = schedule;
            this.scheduler = Fixtures.scheduler(
                    Fixtures.plan(2, Order.KEY, WorkerPlan.Delivery.ONE_BY_ONE, WorkerPlan.Acks.AUTOMATIC), () -> 2);
            this.shared = new SharedScheduler<>(scheduler, new ScheduledLock(schedule, () -> ready), () -> 0);
            // Workers start only for records, so two are started for some that are then taken away.
            add("ab");
            shared.addWorkerIfWanted().orElseThrow();
            shared.addWorkerIfWanted().orElseThrow();
            scheduler.remove(partition);
            shared.pump.answer();
            ready = true;
        }

        void add(String keys) {
            shared.update(scheduler -> partition = Fixtures.add(scheduler, ORDERS, 0, keys));
        }

        void work(int number) {
            Worker<String, String> worker = scheduler.workers.get(number - 1);
            while (!shared.isStopped()) {
                HandOut<String, String> handOut = shared.poll(worker, FOR_EVER);
                for (int i = 0; handOut != null && i < handOut.size() && (i == 0 || handOut.claim(i)); i++) {
                    Object key = handOut.tasks.get(i).key;
                    assertThat(busyKeys.add(key)).as("the key is free").isTrue();
                    schedule.step();
                    handled.add(handOut.offsetAt(i));
                    busyKeys.remove(key);
                    handOut.outcome.doneBefore = i + 1;
                    schedule.step();
                }
            }
            shared.end(worker);
        }

        void await(BooleanSupplier condition) {
            try {
                shared.pump.setWaiting(true);
                while (!shared.pump.await(condition, FOR_EVER)) {
                    shared.pump.answer();
                }
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        void commit() {
            committed = shared.read(scheduler -> partition.offsets.toCommit(UnfinishedOffsets.MAX_BITS));
        }

        void assertCommitIsExact() {
            assertThat(Fixtures.covered(ORDERS, committed, 3))
                    .as("order %s", schedule)
                    .containsExactlyInAnyOrderElementsOf(handled);
        }
    }

    /** Tasks run one at a time, so this need only say where another may go on: before the lock is taken, and in a wait. */
    @SuppressWarnings("serial")
    private static final class ScheduledLock extends ReentrantLock {
        private final transient Schedule schedule;
        private final ThreadLocal<int[]> depth = ThreadLocal.withInitial(() -> new int[1]);

        private final transient BooleanSupplier scheduled;

        ScheduledLock(Schedule schedule, BooleanSupplier scheduled) {
            this.scheduled = scheduled;
            this.schedule = schedule;
        }

        @Override
        public void lock() {
            if (depth.get()[0]++ == 0 && scheduled.getAsBoolean()) {
                schedule.step();
            }
        }

        @Override
        public void unlock() {
            depth.get()[0]--;
        }

        @Override
        public Condition newCondition() {
            AtomicBoolean signalled = new AtomicBoolean();
            return (Condition) Proxy.newProxyInstance(
                    Condition.class.getClassLoader(), new Class<?>[] {Condition.class}, (proxy, method, args) -> {
                        signalled.set(method.getName().startsWith("signal"));
                        if (signalled.get()) {
                            return null;
                        }
                        schedule.await(signalled::get);
                        assertThat(signalled).as("signalled").isTrue();
                        return args[0];
                    });
        }
    }
}
