package io.github.kafkawatchdog.internal.workers.limit;

import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MICROS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.MILLIS;
import static io.github.kafkawatchdog.internal.workers.limit.Simulation.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.workers.limit.SimulatedDependency.Excess;
import io.github.kafkawatchdog.internal.workers.limit.SimulatedDependency.Figures;
import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.LongSummaryStatistics;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Judges {@code auto} by what a simulated dependency sees, from 10 s after the start or a change. */
class AutoLimitTest {

    private static final long CALL = 20 * MILLIS;
    private static final int MAX = 256;

    private final Simulation simulation = new Simulation(Long.getLong("seed", 1));
    private final List<SimulatedMember> members = new ArrayList<>();
    private SimulatedDependency dependency;
    private SimulatedMember member;

    private void start(int capacity, long cost, Excess excess) {
        dependency = new SimulatedDependency(simulation, capacity, cost, excess);
        member = join();
    }

    private SimulatedMember join() {
        SimulatedMember joined = new SimulatedMember(simulation, dependency, MAX);
        joined.clockErrorMillis = simulation.random.nextLong(11);
        members.add(joined);
        return joined;
    }

    private void joinUntil(int count) {
        while (members.size() < count) {
            join();
        }
    }

    private Figures settled() {
        simulation.run(10 * SECONDS);
        members.forEach(it -> it.handled = 0);
        return dependency.measure(10 * SECONDS);
    }

    private void assertNearCapacity(Figures figures) {
        assertThat(figures.utilization()).as("%s", figures).isGreaterThan(0.9);
        assertThat(figures.peakCalls()).as("%s", figures).isLessThanOrEqualTo(2 * dependency.capacity);
    }

    private void assertUnderCapacity(Figures figures) {
        assertThat(figures.utilization()).as("%s", figures).isGreaterThan(0.8);
        assertThat(figures.rejected()).as("%s", figures).isLessThan(0.03);
    }

    private void assertEachHasHalfItsShare() {
        LongSummaryStatistics handled =
                members.stream().mapToLong(it -> it.handled).summaryStatistics();
        assertThat(handled.getMin() / handled.getAverage()).isGreaterThan(0.5);
    }

    @ParameterizedTest
    @EnumSource(names = {"QUEUES", "QUEUES_UNFAIRLY"})
    void followsTheCapacityOfADependencyThatQueues(Excess excess) {
        start(24, CALL, excess);
        // Without a pause, the thread whose call has ended takes the place again, and the oldest waiters starve.
        member.handOver = excess == Excess.QUEUES ? 50 * MICROS : 0;
        for (int capacity : new int[] {24, 4, 100}) {
            dependency.capacity = capacity;
            assertNearCapacity(settled());
            assertThat(member.auto.isAtDependencyLimit()).isTrue();
            assertThat(member.auto.isAtMax()).isFalse();
        }
    }

    /** Queued calls take up to 3 s here, so a single experiment would take 16 s. */
    @ParameterizedTest
    @CsvSource({"1,24,6", "1,100,6", "4,100,24"})
    void followsAFallInCapacityWithSlowCalls(int count, int before, int after) {
        start(before, 150 * MILLIS, Excess.QUEUES);
        joinUntil(count);
        simulation.run(30 * SECONDS);
        dependency.capacity = after;
        assertNearCapacity(settled());
    }

    /** Experiments go from 2 calls to 4, so with two places for each member the peak can pass twice the capacity. */
    @ParameterizedTest
    @ValueSource(ints = {24, 100})
    void threeMembersFollowAFallToSixPlacesWithSlowCalls(int before) {
        start(before, 150 * MILLIS, Excess.QUEUES);
        joinUntil(3);
        simulation.run(30 * SECONDS);
        dependency.capacity = 6;
        Figures figures = settled();
        assertThat(figures.utilization()).as("%s", figures).isGreaterThan(0.9);
        assertThat(figures.meanCalls()).as("%s", figures).isLessThan(2 * dependency.capacity);
    }

    @ParameterizedTest
    @ValueSource(ints = {6, 24})
    void tellsSlowerCallsFromAQueue(int capacity) {
        start(24, CALL, Excess.QUEUES);
        settled();
        dependency.capacity = capacity;
        dependency.cost = () -> simulation.about(150 * MILLIS);
        assertNearCapacity(settled());
    }

    @ParameterizedTest
    @ValueSource(longs = {500 * MICROS, CALL})
    void staysUnderTheCapacityOfADependencyThatRejectsAndGivesUpNoRecord(long rejectionTime) {
        start(24, CALL, Excess.IS_REJECTED);
        dependency.rejectionTime = rejectionTime;
        member.attempts = 3;
        for (int capacity : new int[] {24, 4, 100}) {
            dependency.capacity = capacity;
            assertUnderCapacity(settled());
        }
        assertThat(member.goodRecordsGivenUp).isZero();
    }

    @Test
    void aFallInCapacityCostsAboutOneRejectionForEachPlaceLost() {
        start(100, CALL, Excess.IS_REJECTED);
        settled();
        assertThat(member.auto.isAtDependencyLimit()).isTrue();
        dependency.capacity = 50;
        Figures figures = dependency.measure(SECONDS);
        assertThat(figures.rejected() * figures.perSecond()).isLessThan(100);
    }

    @Test
    void growsUntilTheBacklogDrainsWhenADependencyWithoutLimitSlows() {
        start(SimulatedDependency.UNLIMITED, CALL, Excess.QUEUES);
        member.receive(500);
        settled();
        dependency.cost = () -> simulation.about(150 * MILLIS);
        simulation.run(10 * SECONDS);
        assertThat(member.auto.steadyLimit()).as("75 calls keep up").isGreaterThan(75);
        simulation.run(10 * SECONDS);
        assertThat(member.backlog).isLessThan(100);
    }

    @Test
    void staysAtTheMaximumWhileMoreCallsWouldHelp() {
        start(SimulatedDependency.UNLIMITED, CALL, Excess.QUEUES);
        Figures figures = settled();
        assertThat(figures.meanCalls()).isGreaterThan(0.95 * MAX);
        assertThat(figures.peakCalls()).isEqualTo(MAX);
        assertThat(member.auto.isAtMax()).isTrue();
        assertThat(member.auto.isAtDependencyLimit()).isFalse();
        dependency.capacity = 100;
        assertNearCapacity(settled());
    }

    /** No fixed number does better than to keep every place busy. */
    @ParameterizedTest
    @ValueSource(ints = {24, MAX})
    void keepsADependencyBusyWhoseCostsVaryTenfold(int capacity) {
        start(capacity, CALL, Excess.QUEUES);
        dependency.cost = () -> simulation.random.nextLong(5 * MILLIS, 50 * MILLIS);
        assertNearCapacity(settled());
    }

    @ParameterizedTest
    @ValueSource(ints = {24, MAX})
    void keepsADependencyBusyWhereOneCallInAHundredTakesTwoSeconds(int capacity) {
        start(capacity, CALL, Excess.QUEUES);
        dependency.cost = () -> simulation.about(simulation.random.nextInt(100) == 0 ? 2 * SECONDS : CALL);
        assertNearCapacity(settled());
    }

    @Test
    void pausesThatSlowAllCallsAreNotTakenForAChangeOfCapacity() {
        start(24, CALL, Excess.QUEUES);
        long[] pausedUntil = {simulation.now()};
        simulation.every(
                700 * MILLIS, () -> pausedUntil[0] = simulation.now() + simulation.random.nextLong(80 * MILLIS));
        dependency.cost = () -> simulation.about(CALL) + Math.max(0, pausedUntil[0] - simulation.now());
        settled();
        assertNearCapacity(dependency.measure(60 * SECONDS));
    }

    @Test
    void doesNotGrowPastTheProcessors() {
        start(2, 5 * MILLIS, Excess.TAKES_TURNS);
        Figures figures = settled();
        assertThat(figures.peakCalls()).isLessThanOrEqualTo(4);
        assertThat(figures.utilization()).isGreaterThan(0.85);
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 10})
    void doesNotGrowPastTheKeys(int keys) {
        start(100, CALL, Excess.QUEUES);
        member.keys = keys;
        assertThat(settled().meanCalls()).isGreaterThan(0.9 * keys);
        assertThat(member.auto.steadyLimit()).isLessThanOrEqualTo(2 * keys + 1);
        assertThat(member.auto.isAtDependencyLimit()).isFalse();
    }

    @Test
    void doesNotGrowOnANearlyIdleTopic() {
        start(100, CALL, Excess.QUEUES);
        member.receive(5);
        simulation.run(3600 * SECONDS);
        assertThat(member.auto.steadyLimit()).isLessThanOrEqualTo(3);
    }

    @ParameterizedTest
    @CsvSource({"4,24", "4,100", "16,24", "16,100"})
    void membersShareADependencyWithOneThatJoinsLate(int count, int capacity) {
        start(capacity, CALL, Excess.QUEUES);
        joinUntil(count - 1);
        assertNearCapacity(settled());
        join();
        assertNearCapacity(settled());
        assertEachHasHalfItsShare();
    }

    @ParameterizedTest
    @CsvSource({"4,24,500", "4,100,500", "4,100,20000", "16,100,500", "16,100,20000"})
    void membersShareADependencyThatRejects(int count, int capacity, long rejectionMicros) {
        start(capacity, CALL, Excess.IS_REJECTED);
        dependency.rejectionTime = rejectionMicros * MICROS;
        joinUntil(count - 1);
        settled();
        join();
        members.forEach(it -> it.attempts = 3);
        assertUnderCapacity(settled());
        assertEachHasHalfItsShare();
        assertThat(members).extracting(it -> it.goodRecordsGivenUp).containsOnly(0L);
    }

    @ParameterizedTest
    @ValueSource(doubles = {0.01, 0.1})
    void poisonIsNoExcuseForRejections(double share) {
        start(40, CALL, Excess.IS_REJECTED);
        member.poisonShare = share;
        assertUnderCapacity(settled());
    }

    @Test
    void findsAPoolOfTenConnections() {
        start(10, CALL, Excess.QUEUES);
        assertNearCapacity(settled());
    }

    @Test
    void neitherCreepsNorSwingsInAnHour() {
        start(24, CALL, Excess.QUEUES);
        settled();
        IntSummaryStatistics limits = new IntSummaryStatistics();
        simulation.every(SECONDS, () -> limits.accept(member.auto.steadyLimit()));
        for (int minute = 0; minute < 60; minute++) {
            assertNearCapacity(dependency.measure(60 * SECONDS));
        }
        assertThat(limits.getMax() - limits.getMin()).as("%s", limits).isLessThanOrEqualTo(4);
    }

    @ParameterizedTest
    @CsvSource({"0.001,10", "0.01,10", "0.1,1", "0.1,10", "0.5,1"})
    void isNotShrunkByPoison(double share, int attempts) {
        start(24, CALL, Excess.QUEUES);
        member.poisonShare = share;
        member.attempts = attempts;
        assertNearCapacity(settled());
    }

    @ParameterizedTest
    @ValueSource(strings = {"silent", "fails", "hangs"})
    void isBackWithinSixSecondsOfAnOutage(String kind) {
        start(100, CALL, Excess.QUEUES);
        settled();
        switch (kind) {
            case "silent" -> member.keys = 0;
            case "fails" -> dependency.down = true;
            default -> dependency.cost = () -> 30 * SECONDS;
        }
        simulation.run(29 * SECONDS);
        member.keys = Integer.MAX_VALUE;
        dependency.down = false;
        dependency.cost = () -> simulation.about(CALL);
        simulation.run(6 * SECONDS);
        assertNearCapacity(dependency.measure(3 * SECONDS));
    }

    @Test
    void getsPastCallsThatNeverEnd() {
        start(100, CALL, Excess.QUEUES);
        int[] calls = {0};
        dependency.cost = () -> calls[0]++ < 4 ? 3600 * SECONDS : simulation.about(CALL);
        simulation.run(10 * SECONDS);
        assertNearCapacity(settled());
    }

    /** An experiment takes six to twelve calls' time, so the slower the calls, the longer it takes to get there. */
    @ParameterizedTest
    @CsvSource({"150,10", "1000,90", "10000,600"})
    void findsTheCapacityWithSlowCalls(long millis, long seconds) {
        start(24, millis * MILLIS, Excess.QUEUES);
        simulation.run(seconds * SECONDS);
        assertNearCapacity(dependency.measure(seconds * SECONDS));
    }

    @Test
    void staysSmallWithCallsOfAMicrosecond() {
        start(2, MICROS, Excess.QUEUES);
        member.handOver = 0;
        simulation.run(2 * SECONDS);
        assertThat(dependency.measure(SECONDS / 2).peakCalls()).isBetween(2, 5);
    }

    @Test
    void carriesOnWhenTheWallClockIsSet() {
        start(24, CALL, Excess.QUEUES);
        settled();
        member.clockErrorMillis = -3_600_123;
        dependency.capacity = 100;
        assertNearCapacity(settled());
    }
}
