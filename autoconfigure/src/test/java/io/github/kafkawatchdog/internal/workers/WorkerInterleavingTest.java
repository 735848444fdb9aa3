package io.github.kafkawatchdog.internal.workers;

import static io.github.kafkawatchdog.internal.workers.Fixtures.ORDERS;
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
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.errors.WakeupException;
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
                    rig.shared.update(scheduler -> scheduler.reclaimOverdue(FOR_EVER));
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
                        rig.await(() -> rig.shared.noHandOutOf(Set.of(rig.partition)));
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
                    rig.await(rig.shared::allClosed);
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
    void aWakeupThatMeetsAHandOutLosesNeither() {
        inEveryOrder(
                rig -> List.of(
                        () -> {
                            HandOut<String, String> got = null;
                            for (boolean woken = false; !woken || got == null; ) {
                                try {
                                    got = rig.shared.poll(1, got == null ? Pause.NONE : Pause.WITHIN_CALL, FOR_EVER);
                                } catch (WakeupException wakeup) {
                                    woken = true;
                                }
                            }
                            rig.handled.add(got.tasks.get(0).offset);
                        },
                        () -> rig.shared.wakeup(1),
                        () -> rig.add("a")),
                rig -> assertThat(rig.handled).containsExactly(0L));
    }

    @Test
    void thePumpNeverSitsInItsPollWhileAWorkerNeedsIt() {
        inEveryOrder(
                rig -> {
                    AtomicInteger asked = new AtomicInteger();
                    AtomicBoolean clientWoken = new AtomicBoolean();
                    Runnable worker = () -> {
                        asked.incrementAndGet();
                        rig.shared.callPump();
                    };
                    return List.of(worker, worker, () -> {
                        for (rig.shared.clearCall(); asked.get() < 2; rig.shared.clearCall()) {
                            if (rig.shared.pumpPolls(() -> clientWoken.set(true))) {
                                rig.schedule.await(clientWoken::get);
                                clientWoken.set(false);
                            }
                            rig.shared.pollEnded();
                        }
                        rig.handled.add((long) asked.get());
                    });
                },
                rig -> assertThat(rig.handled).containsExactly(2L));
    }

    private static final class Rig {
        final Schedule schedule;
        final SharedScheduler<String, String> shared;
        final List<Long> handled = new ArrayList<>();
        final Set<String> busyKeys = new HashSet<>();
        PartitionQueue<String, String> partition;
        OffsetAndMetadata committed;

        Rig(Schedule schedule) {
            this.schedule = schedule;
            this.shared = new SharedScheduler<>(
                    Fixtures.scheduler(
                            Fixtures.plan(2, Order.KEY, WorkerPlan.Delivery.ONE_BY_ONE),
                            RecordBuffer.Bounds.DEFAULT,
                            Fixtures.sized(() -> 2)),
                    new ScheduledLock(schedule),
                    () -> 0);
        }

        void add(String keys) {
            shared.update(scheduler -> partition = Fixtures.add(scheduler, ORDERS, 0, keys));
        }

        void work(int number) {
            while (!shared.isStopped()) {
                HandOut<String, String> handOut = shared.poll(number, Pause.NONE, FOR_EVER);
                for (ConsumerRecord<String, String> record :
                        handOut != null ? handOut.asPollResult() : List.<ConsumerRecord<String, String>>of()) {
                    assertThat(busyKeys.add(record.key())).as("the key is free").isTrue();
                    schedule.step();
                    handled.add(record.offset());
                    busyKeys.remove(record.key());
                    handOut.acknowledge(record.offset() + 1);
                    schedule.step();
                }
            }
            shared.close(number);
        }

        void await(BooleanSupplier condition) {
            try {
                assertThat(shared.pumpAwaits(condition, FOR_EVER)).isTrue();
            } catch (InterruptedException e) {
                throw new AssertionError(e);
            }
        }

        void commit() {
            committed = shared.read(scheduler -> partition.offsets.toCommit(UnfinishedOffsets.MAX_BITS));
        }

        void assertCommitIsExact() {
            UnfinishedOffsets heir = new UnfinishedOffsets(ORDERS);
            heir.inherit(committed);
            assertThat(LongStream.range(0, 3)
                            .filter(offset -> offset < committed.offset()
                                    || heir.skipIfFinishedEarlier(Fixtures.record(ORDERS, offset, ""))))
                    .as("order %s", schedule)
                    .containsExactlyInAnyOrderElementsOf(handled);
        }
    }

    /** Tasks run one at a time, so this need only say where another may go on: before the lock is taken, and in a wait. */
    @SuppressWarnings("serial")
    private static final class ScheduledLock extends ReentrantLock {
        private final transient Schedule schedule;
        private final ThreadLocal<int[]> depth = ThreadLocal.withInitial(() -> new int[1]);

        ScheduledLock(Schedule schedule) {
            this.schedule = schedule;
        }

        @Override
        public void lock() {
            if (depth.get()[0]++ == 0) {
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
                        signalled.set(method.getName().equals("signal"));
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
