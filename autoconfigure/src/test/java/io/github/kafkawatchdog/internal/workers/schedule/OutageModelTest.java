package io.github.kafkawatchdog.internal.workers.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The outage policy and the scheduler on a simulated clock, with a dependency that goes away and an error handler that counts
 * attempts by thread, as Spring's does.
 */
class OutageModelTest {

    private static final long MS = 1_000_000;
    private static final Duration MINUTE = Duration.ofMinutes(1);

    @ParameterizedTest
    @CsvSource({"3,300,13", "3,0,140", "1,0,405"})
    void withNoSettingWorkersGiveUpNoMoreThanOneThreadWould(int attempts, int backOff, int oneThread) {
        for (int seed = 0; seed < 10; seed++) {
            Run run = new Run(seed, 32, null, attempts, backOff);
            run.down = time -> time >= 1000 && time < 9000;

            run.play(6000, 20_000);

            assertThat(run.givenUp).as("seed " + seed).isNotEmpty().hasSizeLessThanOrEqualTo(oneThread);
            assertThat(run.succeeded.size() + run.givenUp.size()).isEqualTo(6000);
        }
    }

    @ParameterizedTest
    @CsvSource({"1,1,20", "1,3,20", "4,3,20", "32,1,20", "32,3,20", "32,3,3000"})
    void withTheSettingNoGoodRecordIsGivenUpAndProbesAreFewAndRegular(int workers, int attempts, int failureMillis) {
        for (int seed = 0; seed < 10; seed++) {
            Run run = new Run(seed, workers, MINUTE, attempts, 0);
            long from = 500 + run.random.nextInt(500);
            run.down = time -> time >= from && time < from + 30_000;
            run.failureMillis = failureMillis;

            run.play(workers * 100, 60_000);

            assertThat(run.givenUp).as("seed " + seed).isEmpty();
            assertThat(run.succeeded).hasSize(workers * 100);
            List<Long> probes = run.callsAt.stream()
                    .filter(at -> at > from + 8000 && at < from + 36_000)
                    .limit(11)
                    .toList();
            assertThat(probes.get(10)).isGreaterThan(from + 25_000);
            assertThat(IntStream.range(1, 11).mapToLong(i -> probes.get(i) - probes.get(i - 1)))
                    .allMatch(gap -> gap <= 5000);
        }
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4, 32})
    void aDependencyThatComesAndGoesCostsNoGoodRecord(int workers) {
        for (int seed = 0; seed < 20; seed++) {
            Run run = new Run(seed, workers, MINUTE, 3, 0);
            long period = 2000 + run.random.nextInt(3000);
            run.down = time -> time / period % 2 == 1;

            run.play(workers * 400, 120_000);

            assertThat(run.givenUp).as("seed " + seed).isEmpty();
            assertThat(run.succeeded).hasSize(workers * 400);
        }
    }

    @ParameterizedTest
    @CsvSource({"50,", "2,", "50,PT1M", "2,PT1M"})
    void poisonAmongGoodRecordsGetsItsAttemptsAndIsNoOutage(int oneIn, Duration outage) {
        for (int seed = 0; seed < 10; seed++) {
            Run run = new Run(seed, 32, outage, 3, 50);
            Set<Long> poison = LongStream.range(0, 1500)
                    .filter(offset -> run.random.nextInt(oneIn) == 0)
                    .boxed()
                    .collect(Collectors.toSet());
            run.poison = poison::contains;

            run.play(6000, 30_000);

            assertThat(run.givenUp).as("seed " + seed).containsExactlyInAnyOrderElementsOf(poison);
            assertThat(poison.stream().collect(Collectors.groupingBy(run.calls::get, Collectors.counting())))
                    .as("records by their calls, seed " + seed)
                    .isEqualTo(Map.of(3, (long) poison.size()));
            assertThat(run.outageReported).isFalse();
        }
    }

    /** Sixteen records in a row would take most of a minute. */
    @Test
    void aDependencyThatHangsIsReportedSoonWithFewCallsAtOnce() {
        Run run = new Run(0, 2, MINUTE, 3, 0);
        run.down = time -> time >= 500;
        run.failureMillis = 5000;

        run.play(1000, 25_000);

        assertThat(run.outageReported).isTrue();
        assertThat(run.givenUp).isEmpty();
    }

    @Test
    void poisonThatWasInItsBackOffDoesNotTakeEveryProbe() {
        Run run = new Run(0, 32, MINUTE, 30, 100);
        run.poison = offset -> offset == 0;
        run.down = time -> time >= 1000 && time < 9000;

        run.play(1650, 20_000);

        assertThat(run.succeeded).hasSize(1649);
    }

    @Test
    void aLoneFailingRecordWaitsForTheBoundAndThenGetsItsAttempts() {
        Run run = new Run(0, 8, Duration.ofSeconds(10), 3, 0);
        run.poison = offset -> true;

        run.play(1, 20_000);

        assertThat(run.givenUp).containsExactly(0L);
        assertThat(run.now / MS).isBetween(10_000L, 11_000L);
        assertThat(run.outageReported).isTrue();
    }

    private static final class Run {
        final Random random;
        final Scheduler<String, String> scheduler;
        final int attempts;
        final int backOff;
        final List<Hand> hands = new ArrayList<>();
        final List<Long> givenUp = new ArrayList<>();
        final Set<Long> succeeded = new HashSet<>();
        final Map<Long, Integer> calls = new HashMap<>();
        final List<Long> callsAt = new ArrayList<>();
        LongPredicate down = time -> false;
        LongPredicate poison = offset -> false;
        int failureMillis = 20;
        boolean outageReported;
        long now;

        Run(int seed, int workers, Duration outage, int attempts, int backOff) {
            this.random = new Random(seed);
            this.attempts = attempts;
            this.backOff = backOff;
            WorkerPlan.Listener listener =
                    new WorkerPlan.Listener(WorkerPlan.Delivery.SINGLE, WorkerPlan.Acks.AUTOMATIC, false, false, false);
            this.scheduler = Fixtures.scheduler(
                    Fixtures.plan(workers, workers == 1 ? Order.PARTITION : Order.KEY, listener, outage), () -> 1);
        }

        /** Record n is at offset n of one of three partitions, and has a key of its own. */
        void play(int records, long millis) {
            for (int partition = 0; partition < Math.min(3, records); partition++) {
                TopicPartition id = new TopicPartition("orders", partition);
                scheduler.buffer.assign(id);
                scheduler.add(
                        scheduler.buffer.partition(id),
                        LongStream.iterate(partition, offset -> offset < records, offset -> offset + 3)
                                .mapToObj(offset -> Fixtures.task(scheduler, id, offset, "k" + offset, 10))
                                .toList());
            }
            for (; now < millis * MS && succeeded.size() + givenUp.size() < records; now += 2 * MS) {
                if (now % (100 * MS) == 0) {
                    scheduler.tick(now);
                    outageReported |= scheduler.outage.view() != null;
                }
                hands.forEach(Hand::step);
                hands.stream().filter(hand -> hand.worker.ownRetries > 0).forEach(Hand::take);
                boolean noneIdle = true;
                for (Hand hand : hands) {
                    if (hand.worker.handOut == null && hand.worker.ownRetries == 0 && !hand.take()) {
                        noneIdle = false;
                        break;
                    }
                }
                for (int wanted = noneIdle ? scheduler.handOuts.threadsWanted(now) : 0; wanted > 0; wanted--) {
                    hands.add(new Hand(Fixtures.addWorker(scheduler)));
                }
            }
        }

        private enum State {
            CALLING,
            AWAITING_VERDICT,
            BACKING_OFF
        }

        private final class Hand {
            final Worker<String, String> worker;
            State state;
            boolean fails;
            long until;
            long countedOffset = -1;
            int counted;

            Hand(Worker<String, String> worker) {
                this.worker = worker;
            }

            boolean take() {
                if (worker.handOut != null || !scheduler.handOuts.handOut(worker, now)) {
                    return false;
                }
                long offset = worker.handOut.offsetAt(0);
                calls.merge(offset, 1, Integer::sum);
                callsAt.add(now / MS);
                boolean isDown = down.test(now / MS);
                fails = isDown || poison.test(offset);
                until = now + (isDown ? failureMillis : 16 + random.nextInt(9)) * MS;
                state = State.CALLING;
                return true;
            }

            void step() {
                HandOut<String, String> handOut = worker.handOut;
                if (handOut == null || now < until) {
                    return;
                }
                if (state == State.CALLING && !fails) {
                    succeeded.add(handOut.offsetAt(0));
                    handOut.outcome.succeeded = handOut.outcome.doneBefore = 1;
                } else if (state == State.CALLING) {
                    scheduler.failures.failed(worker, handOut, Failures.Kind.ORDINARY, "refused", now);
                    state = State.AWAITING_VERDICT;
                }
                if (state == State.AWAITING_VERDICT) {
                    OutagePolicy.Verdict verdict = scheduler.failures.verdict(handOut, Failures.Kind.ORDINARY, now);
                    if (verdict == OutagePolicy.Verdict.HANDLE
                            && !handle(handOut)
                            && scheduler.failures.handlerRetries(handOut)) {
                        handle(handOut);
                    }
                    if (verdict == OutagePolicy.Verdict.WAIT || now < until) {
                        return;
                    }
                }
                scheduler.settle(worker, now);
            }

            /** Returns whether the record was given up. */
            private boolean handle(HandOut<String, String> handOut) {
                long offset = handOut.offsetAt(0);
                counted = offset == countedOffset ? counted + 1 : 1;
                countedOffset = offset;
                handOut.outcome.repeat = Outcome.Repeat.HERE;
                state = State.BACKING_OFF;
                if (counted < attempts) {
                    until = Math.max(until, now) + backOff * MS;
                    return false;
                }
                givenUp.add(offset);
                handOut.outcome.doneBefore = 1;
                return true;
            }
        }
    }
}
