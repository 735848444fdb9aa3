package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.membership.Membership;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads one {@link ConsumerMonitor} for health, meters and warnings. Any thread may; times are in nanoseconds. */
public final class Readings {

    private final ConsumerMonitor monitor;

    Readings(ConsumerMonitor monitor) {
        this.monitor = monitor;
    }

    public long gap() {
        return monitor.isClosed() ? 0 : monitor.pace.current(now());
    }

    /** The limit that the gap in progress can count on, or under workers that of a call. */
    public long limit() {
        return monitor.work().limit(now());
    }

    /** The gap, or the longest of the workers' calls, over its limit. Manual assignment has no limit for the gap. */
    public double gapRatio() {
        long now = now();
        return Math.max(
                monitor.membership.isSubscribed() && !monitor.isClosed() ? monitor.pace.ratio(now) : 0,
                monitor.work().callRatio(now));
    }

    public double warnShare() {
        return monitor.pace.warnShare();
    }

    public long p99() {
        return monitor.pace.window.p99(now());
    }

    public long max() {
        return monitor.pace.window.max(now());
    }

    public long uncut() {
        return monitor.workload.uncut() + (monitor.batch != null ? gap() : 0);
    }

    public double uncutRatio() {
        return (double) uncut() / monitor.plan().client().interval().toNanos();
    }

    public long recordCost() {
        return monitor.work().recordCost();
    }

    public int held() {
        return monitor.workload.held();
    }

    /** Null once the consumer has closed. */
    public @Nullable Long backlog() {
        return monitor.isClosed() ? null : monitor.lag.records();
    }

    public ConsumerReport.Lag lag() {
        return monitor.isClosed() ? new ConsumerReport.Lag(null, null, null, null) : monitor.lag.report(now());
    }

    /** Null for a consumer without workers. */
    public ConsumerReport.@Nullable Workers workers() {
        WorkersState workers = monitor.work().workers();
        return workers != null ? workers.report() : null;
    }

    /** Null for a listener whose failed calls are not seen. */
    public ConsumerReport.@Nullable Outcomes outcomes() {
        return monitor.work().outcomes();
    }

    public Phase phase() {
        return monitor.work().phase(now());
    }

    public boolean isKeptAlive() {
        return monitor.pace.isKeptAlive();
    }

    public List<Finding> findings() {
        return monitor.diagnosis.findings(snapshot(now()));
    }

    /** Under workers, the record of the longest call. */
    public @Nullable InHand inHand() {
        return monitor.work().inHand();
    }

    ConsumerSnapshot snapshot(long now) {
        PollGapMonitor pace = monitor.pace;
        boolean open = !monitor.isClosed();
        SlowCall slow = open ? pace.slowCall(now) : null;
        long warnAt = pace.warnAt(pace.usualLimit());
        long p99 = monitor.membership.isSubscribed() && max() >= warnAt ? p99() : 0;
        TransactionTimer transactions = monitor.transactions;
        return new ConsumerSnapshot(
                now,
                slow,
                monitor.hangs.hang(),
                open && transactions != null ? transactions.slow() : null,
                pace.last() >= warnAt,
                p99 >= warnAt ? new ConsumerSnapshot.SlowP99(p99, warnAt, pace.usualLimit()) : null,
                flow(open, now),
                open ? waits() : null,
                open ? monitor.work().stall(now) : null,
                monitor.progress.refusal(),
                monitor.membership.unreachable(pace.warnShare(), now),
                // These two last: a problem that has ended with the consumer must not be seen without its cause.
                group(slow != null, now),
                death(now));
    }

    private ConsumerSnapshot.Flow flow(boolean open, long now) {
        Backlog backlog = monitor.lag.backlog;
        boolean behind = open && !backlog.isCaughtUp();
        return new ConsumerSnapshot.Flow(
                behind ? backlog.fallingBehind() : null,
                behind ? backlog.recent() : null,
                behind ? backlog.oldestWait() : 0,
                recordCost(),
                monitor.lag.cost.rise(),
                monitor.resets.recent(now),
                monitor.work().workers());
    }

    private ConsumerSnapshot.@Nullable Waits waits() {
        WorkersState workers = monitor.work().workers();
        WorkersView.Outage outage = workers != null ? workers.outage() : null;
        Long pausedSince = monitor.choices.pausedSince();
        Long delay = monitor.lag.delay();
        return outage != null || pausedSince != null || delay != null
                ? new ConsumerSnapshot.Waits(monitor.lag.records(), pausedSince, outage, delay)
                : null;
    }

    /** The topics are listed only for advice on a slow call or a departure. */
    ConsumerSnapshot.Group group(boolean withTopics, long now) {
        Membership membership = monitor.membership;
        return new ConsumerSnapshot.Group(
                monitor.mayBeOut(now),
                withTopics && membership.hasHeartbeats(now) ? membership.topics() : Set.of(),
                monitor.topics.missing());
    }

    @Nullable
    Death death(long now) {
        Cause shutOut = monitor.membership.shutOut();
        if (shutOut != null) {
            return Death.of(shutOut == Cause.FENCED ? Death.Kind.INSTANCE_FENCED : Death.Kind.INSTANCE_REFUSED);
        }
        Thread thread = monitor.pace.thread();
        if (thread == null || thread.isAlive() || monitor.death != null || monitor.isClosed()) {
            return monitor.death;
        }
        // A hand-written loop may pass its consumer from thread to thread.
        boolean expected =
                monitor.plan().traits().container() || gap() >= monitor.pace.warnAt(monitor.pace.assuredLimit(now));
        return expected ? new Death(Death.Kind.THREAD_ENDED, thread.getName()) : null;
    }

    /** Spring has one reason for any fencing and one for any refusal. What the consumer met tells them apart. */
    Death refine(Death reported) {
        TransactionTimer transactions = monitor.transactions;
        SlowCall expired = transactions != null
                ? transactions.expiredWithin(monitor.plan().settings().window(), now())
                : null;
        Progress.Stall refusal = monitor.progress.refusal();
        if (reported.kind() == Death.Kind.PRODUCER_FENCED && expired != null) {
            return new Death(Death.Kind.TRANSACTION_TIMED_OUT, String.valueOf(expired.inHand()));
        } else if (reported.kind() == Death.Kind.NOT_AUTHORIZED && refusal != null) {
            return refusal.kind() == Progress.Kind.NOT_AUTHORIZED
                    ? new Death(Death.Kind.NOT_AUTHORIZED, refusal.subject())
                    : Death.of(Death.Kind.NOT_AUTHENTICATED);
        }
        return reported;
    }

    public ConsumerReport report() {
        long now = now();
        ConsumerSnapshot snapshot = snapshot(now);
        List<Finding> findings = monitor.diagnosis.findings(snapshot);
        Plan plan = monitor.plan();
        Condition worst = findings.stream()
                .map(it -> it.problem().condition())
                .max(Comparator.naturalOrder())
                .orElse(Condition.UP);
        return new ConsumerReport(
                monitor.id(),
                Collections.min(List.of(worst, plan.settings().worstStatus())),
                List.copyOf(findings),
                new ConsumerReport.Gap(
                        Duration.ofNanos(gap()),
                        Duration.ofNanos(monitor.pace.limit(now)),
                        Duration.ofNanos(monitor.pace.warnAt(monitor.pace.assuredLimit(now))),
                        Duration.ofNanos(p99()),
                        Duration.ofNanos(max()),
                        Duration.ofNanos(uncut()),
                        isKeptAlive()),
                work(plan, snapshot.slow(), now),
                monitor.membership.report(now),
                monitor.commits.report(),
                SettingsInForce.of(monitor));
    }

    private ConsumerReport.Work work(Plan plan, @Nullable SlowCall slow, long now) {
        WorkMonitor work = monitor.work();
        return new ConsumerReport.Work(
                plan.dispatch(),
                plan.why(),
                slow != null ? slow.phase() : phase(),
                inHand(),
                held(),
                Duration.ofNanos(recordCost()),
                backlog(),
                lag(),
                work.calls(now),
                work.finishedAheadOfCommit(),
                outcomes(),
                workers());
    }

    private long now() {
        return monitor.ticker.nanos();
    }
}
