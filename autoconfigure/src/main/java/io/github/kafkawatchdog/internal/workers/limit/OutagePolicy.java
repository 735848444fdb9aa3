package io.github.kafkawatchdog.internal.workers.limit;

import io.github.kafkawatchdog.internal.client.WorkersView;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Tells a failing record from a failing dependency, and decides when a failure may reach the error handler. Pure logic:
 * it has no thread, lock or clock.
 *
 * <p>The only evidence that the dependency is up is the success of a call that began after the failure. A failure that
 * has this evidence goes to the error handler. What happens to one that has none depends on the {@code outage} setting:
 *
 * <ul>
 *   <li>Without it, or after its bound, such failures take turns in the error handler, at the pace of one thread.
 *   <li>With it, the record is called again later, and the error handler hears nothing.
 * </ul>
 *
 * <p>When many different records have failed in a row, no more are begun but for a probe now and then.
 */
public final class OutagePolicy {

    /** With half of all records failing, so many in a row are rare, and cost only a short wait for the calls in flight. */
    static final int MANY_RECORDS = 16;

    /** The least time between a failure that the error handler has not seen and the record's next call. */
    public static final long REPEAT_DELAY = Duration.ofMillis(500).toNanos();

    /** Two probes, of which one may be poison, fit well into five seconds. */
    static final long LONGEST_PROBE_DELAY = Duration.ofSeconds(2).toNanos();

    /** How long a failure waits for another call to begin, and for one that has begun to end. */
    private static final long WAIT_FOR_A_CALL = Duration.ofMillis(100).toNanos();

    private static final long WAIT_FOR_AN_OUTCOME = Duration.ofSeconds(4).toNanos();

    private static final long WAIT_FOR_A_PROBE = 2 * REPEAT_DELAY;

    /** Longer than most rebalances, which also leave a consumer without records for a moment. */
    private static final long FORGET_AFTER = Duration.ofSeconds(5).toNanos();

    /** Few calls that hang leave no place for a probe. One that begins after so long with no success counts as one. */
    private static final long LONG_RUN = Duration.ofSeconds(10).toNanos();

    private static final int MOST_EXCEPTIONS = 64;

    public enum Verdict {
        /** Give the failure to the error handler. */
        HANDLE,
        /** Call the record again later. No attempt is used. */
        REPEAT,
        /** Ask again. */
        WAIT
    }

    /** The {@code outage} setting, or 0. */
    private final long bound;

    private final boolean retryTopic;
    private final boolean oneThread;
    private final SharedOutcomes shared;

    private long latestSuccessBeganAt;
    private long latestCallBeganAt;

    // The current run of failures. It ends at the success of a call that began after evidenceFrom.
    private long run;
    private int failedRecords;
    private int failedInARow;

    /** One that is not known to be poison. */
    private boolean unknownRecordFailed;

    private long failingSince;
    private long evidenceFrom;
    private long lastFailedAt;
    private String lastException = "";
    private boolean down;

    private int probes;
    private int failedProbes;
    private long firstProbeAt;
    private long nextProbeAt;

    /** Failures before this belong to an outage that has ended. */
    private long lastOutageEndedAt;

    /** As that, but for an outage of a single record too. */
    private long reportedUntil;

    // The turns of failures that have no evidence.
    private final Set<FailureHistory> awaitingTurn = new LinkedHashSet<>();
    private @Nullable FailureHistory inTurn;
    private long turnEndedAt;

    /** Exceptions that the error handler is known to retry, so that a record's first failure need not be withheld. */
    private final Set<String> retried = new HashSet<>();

    /**
     * Makes the policy of one consumer.
     *
     * @param retryTopic whether its records have failed before, so that only other consumers can tell of an outage
     * @param oneThread whether no other call can run while a failure waits
     */
    public OutagePolicy(
            @Nullable Duration bound, boolean retryTopic, boolean oneThread, SharedOutcomes shared, long now) {
        this.bound = bound != null ? bound.toNanos() : 0;
        this.retryTopic = retryTopic;
        this.oneThread = oneThread;
        this.shared = shared;
        this.latestSuccessBeganAt = this.latestCallBeganAt = this.lastOutageEndedAt = this.turnEndedAt = now;
        this.reportedUntil = now;
    }

    /** Returns what {@link #failed} needs to know of the time before this call. */
    public long callBegins(long now) {
        latestCallBeganAt = now;
        return latestSuccessBeganAt;
    }

    public void succeeded(long beganAt, long now) {
        shared.succeeded(beganAt);
        if (beganAt - latestSuccessBeganAt > 0) {
            latestSuccessBeganAt = beganAt;
        }
        if (failedRecords > 0 && beganAt - evidenceFrom > 0) {
            if (isOutage()) {
                reportedUntil = now;
                lastOutageEndedAt = failedRecords > 1 ? now : lastOutageEndedAt;
            }
            endRun();
        }
    }

    private void endRun() {
        run++;
        failedRecords = failedInARow = probes = failedProbes = 0;
        down = unknownRecordFailed = false;
    }

    /** Takes a failed call or a nack. {@code successBefore} is what {@link #callBegins} returned for it. */
    public void failed(FailureHistory record, String exception, long beganAt, long successBefore, long now) {
        boolean first = record.run < 0;
        if (!first && !record.excused && lastOutageEndedAt - record.firstFailedAt > 0) {
            record.excused = first = true;
            record.withheld = false;
        }
        record.firstFailedAt = first ? now : record.firstFailedAt;
        record.failedAroundASuccess = !first && successBefore - record.firstFailedAt > 0;
        record.failedAt = lastFailedAt = now;
        record.callNanos = now - beganAt;
        record.exception = lastException = exception;
        if (failedRecords == 0) {
            failingSince = evidenceFrom = now;
            nextProbeAt = now + REPEAT_DELAY;
        }
        failedRecords += record.run != run ? 1 : 0;
        record.run = run;
        unknownRecordFailed |= !record.failedAroundASuccess;
        // Only a call whose success would have ended the run counts. Known poison does not: retries go first, and
        // can fill every call for a moment.
        if (record.countedInRun != run && beganAt - failingSince >= 0 && !record.failedAroundASuccess) {
            record.countedInRun = run;
            failedInARow++;
        }
        boolean inLongRun = bound > 0 && beganAt - failingSince >= LONG_RUN && !record.failedAroundASuccess;
        if (inLongRun || (probes > 0 && beganAt - firstProbeAt >= 0)) {
            failedProbes++;
        }
    }

    /** Follows the other consumers and the calls in flight. Call it before any question, and ten times a second. */
    public void update(int running, long now) {
        long elsewhere = shared.latestSuccessBeganAt();
        if (elsewhere - latestSuccessBeganAt > 0) {
            succeeded(elsewhere, now);
        }
        // Failures end sooner than successes, so the calls in flight are heard first, unless they hang.
        if (!down && isHalted() && (running == 0 || failedProbes >= 3)) {
            down = true;
            evidenceFrom = now - 1;
        }
        if (!retryTopic && waitsOut(now) && (isHalted() || isOutage())) {
            shared.inOutage(now);
        }
    }

    /** No record waits or runs, so no call will show whether the dependency is back. The next failure begins anew. */
    public void noRecordsLeft(long now) {
        if (failedRecords > 0 && now - lastFailedAt > FORGET_AFTER) {
            endRun();
        }
    }

    /** Decides on the record's last failure. After {@code HANDLE}, or to stop asking, call {@link #handlerEnded}. */
    public Verdict verdict(FailureHistory record, int running, boolean paused, long now) {
        boolean inEndedOutage = lastOutageEndedAt - record.failedAt > 0;
        Verdict verdict = inEndedOutage
                ? Verdict.REPEAT
                : waitsOut(now) ? verdictWhileWaitingOut(record, running, now) : verdictInTurn(record, paused, now);
        if (verdict != Verdict.WAIT) {
            awaitingTurn.remove(record);
        }
        return verdict;
    }

    private Verdict verdictInTurn(FailureHistory record, boolean paused, long now) {
        if (oneThread || hasEvidence(record)) {
            return Verdict.HANDLE;
        }
        awaitingTurn.add(record);
        // One thread would have made this call after the last turn. A back-off that pauses lasts until the resume.
        if (inTurn == null
                && !paused
                && awaitingTurn.iterator().next() == record
                && now - turnEndedAt >= record.callNanos) {
            inTurn = record;
            return Verdict.HANDLE;
        }
        return down ? Verdict.REPEAT : Verdict.WAIT;
    }

    private Verdict verdictWhileWaitingOut(FailureHistory record, int running, long now) {
        if (down || retryTopic) {
            record.withheld = false;
            return Verdict.REPEAT;
        }
        boolean evidence = hasEvidence(record);
        boolean laterCallRuns = running > 0 && latestCallBeganAt - record.failedAt >= 0;
        // A record's earlier failure may have been a passing one, so it uses no attempt while others fail too.
        boolean othersFail = isHalted() || failedProbes > 0;
        boolean outageMayBegin = record.failedAroundASuccess && unknownRecordFailed && !othersFail;
        long wait = laterCallRuns ? WAIT_FOR_AN_OUTCOME : outageMayBegin ? WAIT_FOR_A_PROBE : WAIT_FOR_A_CALL;
        if (!evidence && !oneThread && now - record.failedAt < wait) {
            return Verdict.WAIT;
        }
        if (record.failedAroundASuccess ? evidence || !othersFail : evidence && retried.contains(record.exception)) {
            return Verdict.HANDLE;
        }
        record.withheld = !isOutage();
        return Verdict.REPEAT;
    }

    /** Whether a call that began after the record's last failure has succeeded. */
    public boolean hasEvidence(FailureHistory record) {
        return latestSuccessBeganAt - record.failedAt > 0;
    }

    /** The error handler has returned, or calls the listener again. */
    public void handlerEnded(FailureHistory record, long now) {
        awaitingTurn.remove(record);
        if (inTurn == record) {
            inTurn = null;
            turnEndedAt = now;
        }
    }

    /** The error handler wants this record called again. */
    public void handlerRetries(FailureHistory record) {
        record.withheld = false;
        if (retried.size() < MOST_EXCEPTIONS) {
            retried.add(record.exception);
        }
    }

    /** Whether a call may begin that is no probe. */
    public boolean admitsCall(int running, long now) {
        return !isHalted() || (down && !waitsOut(now) && running == 0 && inTurn == null && awaitingTurn.isEmpty());
    }

    /** Whether a record may be called again after a {@code REPEAT}, other than as a probe. */
    public boolean mayRepeat(FailureHistory record, long now) {
        return !waitsOut(now) || (hasEvidence(record) && now - record.failedAt >= REPEAT_DELAY);
    }

    public boolean isProbeDue(long now) {
        return failedRecords > 0 ? now - nextProbeAt >= 0 : now - lastFailedAt >= REPEAT_DELAY;
    }

    public boolean isProbeOverdue(long now) {
        return isProbeDue(now - REPEAT_DELAY);
    }

    /** Probes take a new record and a failed one in turn, since either kind may be poison. */
    public boolean probesANewRecord() {
        return isHalted() && probes % 2 == 0;
    }

    public void probeBegins(long now) {
        if (failedRecords == 0) {
            lastFailedAt = now;
            return;
        }
        firstProbeAt = probes++ == 0 ? now : firstProbeAt;
        nextProbeAt = now + Math.min(LONGEST_PROBE_DELAY, REPEAT_DELAY << Math.min(probes, 8));
    }

    /** Whether failures are being kept from the error handler. */
    public boolean waitsOut(long now) {
        if (retryTopic) {
            return bound > 0 && shared.isInOutage(now);
        }
        return bound > 0 && (failedRecords == 0 || now - failingSince < bound);
    }

    /** Whether so many records have failed in a row that no more are begun. */
    public boolean isHalted() {
        return failedInARow >= MANY_RECORDS;
    }

    private boolean isOutage() {
        return down || failedProbes >= 2;
    }

    /** Since when a record has been failing through a fault of its own, given when its first attempt began. */
    public long failingOnItsOwnSince(long firstStartedAt) {
        return reportedUntil - firstStartedAt > 0 ? reportedUntil : firstStartedAt;
    }

    /** Returns null unless the dependency is taken to be down. */
    public WorkersView.@Nullable Outage view() {
        return isOutage() && !retryTopic
                ? new WorkersView.Outage(failingSince, lastException, bound > 0 ? failingSince + bound : null)
                : null;
    }
}
