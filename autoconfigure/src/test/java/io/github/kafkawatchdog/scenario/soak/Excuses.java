package io.github.kafkawatchdog.scenario.soak;

import static io.github.kafkawatchdog.scenario.soak.Script.INTERVAL;

import io.github.kafkawatchdog.scenario.soak.Trace.Call;
import io.github.kafkawatchdog.scenario.soak.Trace.Commit;
import io.github.kafkawatchdog.scenario.soak.Trace.End;
import io.github.kafkawatchdog.scenario.soak.Trace.Ownership;
import io.github.kafkawatchdog.scenario.soak.Trace.Pace;
import io.github.kafkawatchdog.scenario.soak.Trace.Period;
import io.github.kafkawatchdog.scenario.soak.Trace.Work;
import io.github.kafkawatchdog.testkit.RecordId;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Decides which of one member's evictions the script provoked, and which of its work it had no chance to commit. */
final class Excuses {

    /** Finished work must be sent in a commit within this time, which is more than the budget. */
    private static final long COMMIT_DELAY = Duration.ofSeconds(2).toNanos();

    /** How long before a call the last poll can have been: one cut, and its commit. */
    private static final long CUT = Duration.ofMillis(400).toNanos();

    /** The soak's transaction timeout, and the time between the broker's looks for those that have passed it. */
    private static final long OPEN_TRANSACTION = Duration.ofSeconds(15 + 10).toNanos();

    private final Script script;
    private final Trace.Member member;
    private final List<Period> outages;
    private final List<Ownership> killed;

    /** The calls that keep the consumer's own thread busy past the interval. Under workers there are none. */
    private final List<Call> blockingCalls;

    Excuses(Script script, Trace.Member member, Trace trace) {
        this.script = script;
        this.member = member;
        this.outages = trace.outages();
        this.killed = trace.members().stream()
                .flatMap(each -> each.ownerships().stream())
                .filter(owned -> owned.end() == End.KILLED)
                .toList();
        this.blockingCalls = member.calls().stream()
                .filter(call -> call.pace() != Pace.USUAL && !script.hasWorkers())
                .toList();
    }

    boolean isProvoked(long eviction) {
        return longCallBehind(eviction).isPresent()
                || outageBehind(eviction).isPresent()
                || waitedForAKilledMembersTransaction(eviction);
    }

    /**
     * Spring's assigned callback asks for each partition's position, and the broker does not answer while a killed member's
     * transaction has an offset for it. That outlasts the soak's interval, with or without the watchdog.
     */
    private boolean waitedForAKilledMembersTransaction(long eviction) {
        return script.style() == Style.TRANSACTION
                && member.ownerships().stream()
                        .filter(owned ->
                                owned.end() == End.LOST && Math.abs(owned.time().until() - eviction) < CUT)
                        .filter(owned -> member.calls().stream()
                                .noneMatch(call -> owned.time().contains(call.handedOut())))
                        .anyMatch(owned -> killed.stream()
                                .filter(last -> last.partition().equals(owned.partition()))
                                .map(last -> new Period(
                                        last.time().until(), last.time().until() + OPEN_TRANSACTION))
                                .anyMatch(open -> open.contains(owned.time().from())));
    }

    Excuse of(Call call, Work work) {
        Excuse excuse = ownership(call, work.record())
                .filter(owned -> !wasCommitted(call, work.record(), owned))
                .map(owned -> afterOwnershipEnded(call, owned))
                .orElse(Excuse.NONE);
        if (excuse != Excuse.NONE) {
            return excuse;
        }
        return call.failedWhole()
                ? Excuse.BATCH_FAILED
                : wasRolledBack(call, work.record()) ? Excuse.ROLLED_BACK : Excuse.NONE;
    }

    private boolean wasRolledBack(Call call, RecordId record) {
        return script.style() == Style.TRANSACTION
                && member.commits().stream()
                        .filter(commit -> commit.sent() >= call.time().until()
                                && commit.offsets().containsKey(record.partition()))
                        .findFirst()
                        .filter(its -> !its.accepted())
                        .isPresent();
    }

    /** The ownership under which the call got the record. Work that was handed out under none has no excuse. */
    private Optional<Ownership> ownership(Call call, RecordId record) {
        return member.ownerships().stream()
                .filter(owned -> owned.partition().equals(record.partition()))
                .filter(owned -> owned.time().contains(call.handedOut()))
                .findFirst();
    }

    /** Workers commit what is beyond the offset in the metadata, so there any later commit covers the work. */
    private boolean wasCommitted(Call call, RecordId record, Ownership owned) {
        // A group that has emptied takes an evicted member's commit, long after another member has repeated the work.
        // The member may close before it learns of its eviction.
        long evictedBy = owned.end() == End.LOST || owned.end() == End.CLOSED
                ? longCallBehind(owned.time().until()).map(Period::until).orElse(Long.MAX_VALUE)
                : Long.MAX_VALUE;
        for (Commit commit : member.commits()) {
            Long offset = commit.offsets().get(record.partition());
            if (commit.accepted()
                    && offset != null
                    && owned.time().contains(commit.sent())
                    && commit.sent() < evictedBy) {
                boolean later = commit.sent() > call.time().until() + COMMIT_DELAY / 2;
                if (offset > record.offset() || script.hasWorkers() && later) {
                    return true;
                }
            }
        }
        return false;
    }

    private Excuse afterOwnershipEnded(Call call, Ownership owned) {
        long end = owned.time().until();
        if (owned.end() != End.REVOKED && wasEvictedBeforeItsCommit(call, end)) {
            return Excuse.EVICTED;
        }
        if (owned.end() == End.KILLED) {
            long busySince = blockingCallAt(end).map(it -> it.time().from()).orElse(end);
            return couldNotCommit(call, busySince, end) ? Excuse.KILLED : Excuse.NONE;
        }
        if (owned.end() == End.CLOSED && script.style() == Style.AUTO_COMMIT && couldNotCommit(call, end, end)) {
            return Excuse.STOPPED_BEFORE_AUTO_COMMIT;
        }
        boolean givenUp = owned.end() == End.REVOKED || owned.end() == End.CLOSED && script.hasWorkers();
        if (givenUp && wasRevokedInALongCall(call, end)) {
            return Excuse.REVOKED_IN_CALL;
        }
        boolean inRetry = call.isRetry() && end < call.time().from();
        return owned.end() == End.REVOKED && inRetry ? Excuse.REVOKED_IN_RETRY : Excuse.NONE;
    }

    /**
     * No held record may be handed out after a long call. But a client that is in the middle of a join, or cannot reach
     * the broker, returns new records before it learns of the loss. And a batch that cannot be cut goes on, as in stock.
     */
    private boolean wasEvictedBeforeItsCommit(Call call, long end) {
        return Stream.concat(
                        longCallBehind(end)
                                .filter(it -> !script.cutsBatches()
                                        || call.handedOut() <= it.from()
                                        || fetchedBetween(it.until(), call.handedOut()))
                                .stream(),
                        outageBehind(end).stream())
                .anyMatch(cause -> couldNotCommit(call, cause.from(), end));
    }

    private boolean fetchedBetween(long from, long until) {
        return member.fetches().stream().anyMatch(new Period(from, until)::contains);
    }

    /** A rebalance waits for a call until keep-alive begins, or until the wait for workers is over, as does their stop. */
    private boolean wasRevokedInALongCall(Call call, long end) {
        if (script.hasWorkers()) {
            return call.pace() != Pace.USUAL
                    && call.time().contains(end)
                    && end - call.time().from() >= script.rebalanceWait().toNanos();
        }
        return blockingCallAt(end)
                .map(Call::time)
                .filter(time -> end - time.from() >= script.rebalanceWait().toNanos() - CUT)
                .filter(time -> couldNotCommit(call, time.from(), end))
                .isPresent();
    }

    /** The call ended shortly before the trouble began or later, or its commit was tried and failed. */
    private boolean couldNotCommit(Call call, long troubleBegan, long end) {
        Period afterCall = new Period(call.time().until(), end);
        if (script.style() == Style.AUTO_COMMIT
                && !wasAnyCommitAccepted(new Period(afterCall.from() + COMMIT_DELAY / 2, end))) {
            // The client has tried at each poll. Its failures, as in a rebalance that waits for a dead member, are not
            // seen.
            return true;
        }
        return afterCall.from() >= troubleBegan - COMMIT_DELAY
                || member.commits().stream()
                        .filter(commit -> !commit.offsets().isEmpty() && afterCall.contains(commit.sent()))
                        .max(Comparator.comparingLong(Commit::sent))
                        .filter(last -> !last.accepted())
                        .isPresent();
    }

    private boolean wasAnyCommitAccepted(Period period) {
        return member.commits().stream().anyMatch(commit -> commit.accepted() && period.contains(commit.sent()));
    }

    private Optional<Call> blockingCallAt(long time) {
        return blockingCalls.stream().filter(call -> call.time().contains(time)).findFirst();
    }

    /** A slowdown is no cause, and nor is a long call that is kept alive. */
    private Optional<Period> longCallBehind(long loss) {
        return blockingCalls.stream()
                .filter(call -> call.pace() == Pace.LONG_CALL && !script.keepAlive())
                .map(Call::time)
                .filter(time -> loss - time.from() >= INTERVAL.toNanos() - CUT && isFirstLossAfter(time, loss))
                .findFirst();
    }

    /** A commit that waits for the broker can outlast the interval, and a restart can forget a rebalance. */
    private Optional<Period> outageBehind(long loss) {
        return outages.stream()
                .filter(outage -> loss >= outage.from() && isFirstLossAfter(outage, loss))
                .filter(outage -> member.ownerships().stream()
                        .anyMatch(owned -> owned.time().from() <= outage.until()))
                .findFirst();
    }

    /**
     * A cause explains one loss, and none once the member has shown that it survived. That takes two accepted commits
     * with a poll between them, since the interval can run out during the first.
     */
    private boolean isFirstLossAfter(Period cause, long loss) {
        Period since = new Period(cause.until(), loss);
        long pollsWithACommit = member.commits().stream()
                .filter(commit -> commit.accepted() && since.contains(commit.sent()))
                .map(Commit::polls)
                .distinct()
                .count();
        return pollsWithACommit < 2 && member.evictions().stream().noneMatch(at -> cause.until() <= at && at < loss);
    }
}
