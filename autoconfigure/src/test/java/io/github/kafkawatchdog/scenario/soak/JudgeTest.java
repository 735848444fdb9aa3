package io.github.kafkawatchdog.scenario.soak;

import static io.github.kafkawatchdog.scenario.soak.Judge.Check.CALLS_AT_ONCE;
import static io.github.kafkawatchdog.scenario.soak.Judge.Check.EVICTION;
import static io.github.kafkawatchdog.scenario.soak.Judge.Check.ORDER;
import static io.github.kafkawatchdog.scenario.soak.Judge.Check.OVERLAP;
import static io.github.kafkawatchdog.scenario.soak.Judge.Check.REPEAT;
import static io.github.kafkawatchdog.scenario.soak.Trace.End.CLOSED;
import static io.github.kafkawatchdog.scenario.soak.Trace.End.KILLED;
import static io.github.kafkawatchdog.scenario.soak.Trace.End.LOST;
import static io.github.kafkawatchdog.scenario.soak.Trace.End.REVOKED;
import static io.github.kafkawatchdog.scenario.soak.Trace.Pace.LONG_CALL;
import static io.github.kafkawatchdog.scenario.soak.Trace.Pace.SLOWDOWN;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Protocol;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Each excuse covers its cause, and each check fails just beside it. Times are seconds, at an interval of 4. */
class JudgeTest {

    private final MemberTrace first = new MemberTrace("first");
    private final MemberTrace second = new MemberTrace("second").owns(14, 99, CLOSED);
    private final List<Trace.Period> outages = new ArrayList<>();
    private boolean keepAlive;
    private int workers = 1;
    private Style style = Style.BATCH;
    private Protocol protocol = Protocol.EAGER;

    @Test
    void aLongCallExcusesItsEvictionItsRepeatAndItsOverlap() {
        first.owns(0, 16.1, LOST).handles(0, 10, 16, LONG_CALL);
        second.handles(0, 15, 15.1);

        assertExcused(Excuse.EVICTED);
        assertThat(verdict().evictions()).isOne();
        assertThat(verdict().overlaps()).isOne();
    }

    @Test
    void aLongCallThatIsKeptAliveExcusesNothing() {
        keepAlive = true;
        first.owns(0, 16.1, LOST).handles(0, 10, 16, LONG_CALL);
        second.handles(0, 15, 15.1);

        assertFails(EVICTION, REPEAT, OVERLAP);
    }

    @Test
    void aLongCallUnderWorkersExcusesNoEviction() {
        workers = 2;
        first.owns(0, 16.1, LOST).handles(0, 10, 16, LONG_CALL);

        assertFails(EVICTION);
    }

    @Test
    void aSlowdownExcusesNoEviction() {
        first.owns(0, 16.1, LOST).handles(0, 10, 16, SLOWDOWN);

        assertFails(EVICTION);
    }

    @Test
    void aLongCallExcusesNoOtherMembersEviction() {
        first.owns(0, 16.1, LOST);
        second.handles(0, 10, 16, LONG_CALL);

        assertFails(EVICTION);
    }

    @Test
    void aLongCallExcusesNoEvictionBeforeTheIntervalIsOver() {
        first.owns(0, 12, LOST).handles(0, 10, 16, LONG_CALL);

        assertFails(EVICTION);
    }

    @Test
    void aLongCallExcusesNoSecondEviction() {
        first.owns(0, 16.1, LOST).handles(0, 10, 16, LONG_CALL).owns(17, 18, LOST);

        assertFails(EVICTION);
    }

    @Test
    void anEvictionExcusesWorkAfterTheLongCallOnlyIfTheClientReturnedItThen() {
        first.owns(0, 16.5, LOST).handles(0, 10, 16, LONG_CALL).handles(1, 16.1, 16.2);
        second.handles(0, 15, 15.1).handles(1, 15.1, 15.2);
        assertFails(REPEAT);

        first.fetches(16.05);
        assertExcused(Excuse.EVICTED);
    }

    @Test
    void anEvictionExcusesTheRestOfABatchOnlyWhereBatchesCannotBeCut() {
        style = Style.AUTO_COMMIT;
        first.owns(0, 16.5, LOST).handles(0, 10, 16, LONG_CALL).handles(1, 16.1, 16.2);
        second.handles(0, 15, 15.1).handles(1, 15.1, 15.2).commits(2, 17);
        assertFails(REPEAT);

        protocol = Protocol.CONSUMER;
        assertExcused(Excuse.EVICTED);
    }

    @Test
    void anEvictionExcusesNoReplayOfTheBatchWhoseCommitFailed() {
        first.owns(0, 16.1, LOST).handles(0, 10, 16, LONG_CALL).handles(0, 16.2, 16.3);
        second.handles(0, 15, 15.1);

        assertFails(REPEAT);
    }

    /** {@link BesideStockTest} shows that stock does this too. */
    @Test
    void aHangExcusesItsRepeatThoughTheMemberClosesUnawareAndItsCommitIsAccepted() {
        first.owns(0, 16.2, CLOSED).handles(0, 10, 16, LONG_CALL).commits(1, 16.1);
        second.handles(0, 15, 15.1);

        assertExcused(Excuse.EVICTED);
    }

    @ParameterizedTest
    @CsvSource({"USUAL, false", "SLOWDOWN, false", "LONG_CALL, true"})
    void withoutAHangThatEvictsACloseAndAnAcceptedCommitExcuseNothing(Trace.Pace pace, boolean keptAlive) {
        keepAlive = keptAlive;
        first.owns(0, 16.2, CLOSED).handles(0, 10, 16, pace).commits(1, 16.1);
        second.handles(0, 15, 15.1);

        assertFails(REPEAT, OVERLAP);
    }

    @Test
    void aTransactionExcusesOnlyTheAttemptThatWasRolledBack() {
        first.owns(0, 13, REVOKED)
                .handles(0, 10, 10.1)
                .failsToCommit(1, 10.2)
                .handles(0, 10.3, 10.4)
                .commits(1, 10.5);
        assertFails(REPEAT);

        style = Style.TRANSACTION;
        assertExcused(Excuse.ROLLED_BACK);

        second.handles(0, 15, 15.1);
        assertFails(REPEAT);
    }

    @Test
    void aStopUnderAutoCommitExcusesOldWorkOnlyIfTheGroupHasTakenNoCommitSince() {
        style = Style.AUTO_COMMIT;
        first.owns(0, 13, CLOSED).handles(0, 5, 5.1).handles(1, 12.8, 12.9);
        second.handles(1, 15, 15.1).commits(2, 17);
        assertExcused(Excuse.STOPPED_BEFORE_AUTO_COMMIT);

        second.handles(0, 14.5, 14.6);
        assertExcused(Excuse.STOPPED_BEFORE_AUTO_COMMIT);

        first.commits(0, 8);
        assertFails(REPEAT);
    }

    @Test
    void aBrokerRestartExcusesAnEvictionUntilTheMemberHasShownThatItIsBack() {
        outages.add(MemberTrace.period(5, 9));
        first.owns(0, 13, LOST).commits(0, 10);
        assertThat(verdict().faults()).isEmpty();

        first.commits(0, 11);
        assertFails(EVICTION);
    }

    @Test
    void aBrokerRestartExcusesNoEarlierEviction() {
        outages.add(MemberTrace.period(5, 9));
        first.owns(0, 4, LOST);

        assertFails(EVICTION);
    }

    @Test
    void aBrokerRestartExcusesNoEvictionOfALaterMember() {
        outages.add(MemberTrace.period(5, 9));
        first.owns(10, 13, LOST);

        assertFails(EVICTION);
    }

    @ParameterizedTest
    @EnumSource(names = {"REVOKED", "CLOSED"})
    void aGracefulHandOverExcusesNothing(Trace.End end) {
        first.owns(0, 13, end).handles(0, 12, 12.9).failsToCommit(1, 12.95);
        second.handles(0, 15, 15.1);

        assertFails(REPEAT);
    }

    @Test
    void aKillExcusesRecentWorkUnlessItWasCommitted() {
        first.owns(0, 13, KILLED).handles(0, 12, 12.1);
        second.handles(0, 15, 15.1);
        assertExcused(Excuse.KILLED);

        first.commits(1, 12.2);
        assertFails(REPEAT);
    }

    @Test
    void aKillExcusesOldWorkOnlyIfItsCommitWasTried() {
        first.owns(0, 13, KILLED).handles(0, 5, 5.1);
        second.handles(0, 15, 15.1);
        assertFails(REPEAT);

        first.failsToCommit(1, 5.2);
        assertExcused(Excuse.KILLED);
    }

    @Test
    void aKillExcusesNoWorkOfAnEarlierOwnership() {
        first.owns(0, 12.2, REVOKED).handles(0, 12, 12.1).owns(12.5, 13, KILLED);
        second.handles(0, 15, 15.1);

        assertFails(REPEAT);
    }

    @Test
    void aKillExcusesOneRepeatAndNoSecond() {
        first.owns(0, 13, KILLED).handles(0, 12, 12.1);
        second.handles(0, 15, 15.1).handles(0, 16, 16.1);

        assertFails(REPEAT);
    }

    @Test
    void aKillUnderWorkersExcusesNothingThatWasCommittedBeyondASlowKey() {
        workers = 2;
        first.owns(0, 13, KILLED).handles(7, 11.2, 11.3);
        second.handles(7, 15, 15.1);
        assertExcused(Excuse.KILLED);

        first.commits(0, 12.5);
        assertFails(REPEAT);
    }

    @Test
    void aFailedBatchExcusesItsRetryAndNoMore() {
        first.owns(0, 13, REVOKED).handlesInAFailedBatch(0, 10, 10.1).retries(10.2, 10.3);
        assertExcused(Excuse.BATCH_FAILED);

        second.handles(0, 15, 15.1);
        assertFails(REPEAT);
    }

    @Test
    void aRevocationBetweenTwoAttemptsExcusesTheRetry() {
        first.owns(0, 13, REVOKED).handlesInAFailedBatch(0, 12.8, 12.9).retries(14.5, 15.5);
        second.handles(0, 15, 15.1);

        assertExcused(Excuse.BATCH_FAILED, Excuse.REVOKED_IN_RETRY);
    }

    @Test
    void aRevocationLateInASlowdownExcusesItsRepeatAndOverlap() {
        first.owns(0, 13.8, REVOKED).handles(0, 10, 20, SLOWDOWN);
        second.handles(0, 15, 15.1);

        assertExcused(Excuse.REVOKED_IN_CALL);
    }

    @Test
    void aRevocationThatDidNotWaitForTheCallHasNoExcuse() {
        first.owns(0, 12.8, REVOKED).handles(0, 10, 20, SLOWDOWN);
        second.handles(0, 15, 15.1);

        assertFails(REPEAT, OVERLAP);
    }

    @Test
    void aRevocationUnderWorkersExcusesTheLongCallAndNotTheOthers() {
        workers = 2;
        first.owns(0, 13.9, REVOKED).key("slow").handles(0, 10, 16, LONG_CALL);
        second.key("slow").handles(0, 15, 15.1);
        assertExcused(Excuse.REVOKED_IN_CALL);

        first.key("quick").handles(1, 13, 13.1);
        second.key("quick").handles(1, 15, 15.1);
        assertFails(REPEAT);
    }

    @Test
    void workersMayOverlapAndPassEachOtherOnlyOnDifferentKeys() {
        workers = 3;
        second.key("a").handles(1, 15, 16).key("b").handles(0, 15.5, 16.5);
        assertThat(verdict().faults()).isEmpty();

        second.handles(3, 16.2, 17);
        assertFails(OVERLAP);

        second.handles(2, 18, 19);
        assertFails(OVERLAP, ORDER);
    }

    @Test
    void withoutWorkersAllKeysOfAPartitionKeepTheirOrder() {
        second.key("a").handles(1, 15, 16).key("b").handles(0, 16, 17);

        assertFails(ORDER);
    }

    @Test
    void repeatsKeepTheirOrderToo() {
        workers = 2;
        first.owns(0, 13, KILLED).handles(0, 12, 12.1).handles(1, 12.1, 12.2);
        second.handles(1, 15, 15.1).handles(0, 15.1, 15.2);

        assertFails(ORDER);
    }

    @Test
    void thereAreNoMoreCallsAtOnceThanWorkers() {
        workers = 2;
        second.key("a").handles(0, 15, 16).key("b").handles(1, 15, 16).key("c").handles(2, 15, 16);

        assertFails(CALLS_AT_ONCE);
    }

    private Judge.Verdict verdict() {
        Script script = new Script(0, protocol, style, workers, false, keepAlive, 0, List.of());
        return Judge.of(script, new Trace(List.of(first.trace(), second.trace()), outages));
    }

    private void assertExcused(Excuse... excuses) {
        assertThat(verdict().faults()).isEmpty();
        assertThat(verdict().repeats()).containsOnlyKeys(excuses);
    }

    private void assertFails(Judge.Check... checks) {
        assertThat(verdict().faults()).extracting(Judge.Fault::check).containsOnly(checks);
    }
}
