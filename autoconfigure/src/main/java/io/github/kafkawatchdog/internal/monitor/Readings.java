package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.client.KeepAliveStatus;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.membership.Membership;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerConfig;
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
        return monitor.workers.latest() != null ? monitor.pace.workerLimit() : monitor.pace.assuredLimit(now());
    }

    /** The gap, or the longest of the workers' calls, over its limit. Manual assignment has no limit for the gap. */
    public double gapRatio() {
        long now = now();
        WorkersView.Call call = monitor.workers.longestCall();
        return Math.max(
                monitor.membership.isSubscribed() && !monitor.isClosed() ? monitor.pace.ratio(now) : 0,
                call != null ? (double) (now - call.startedAt()) / monitor.pace.workerLimit() : 0);
    }

    public double warnShare() {
        return monitor.pace.warnShare();
    }

    public long p99() {
        return monitor.pace.gap.window().p99(now());
    }

    public long max() {
        return monitor.pace.gap.window().max(now());
    }

    public long uncut() {
        return monitor.workload.uncut() + (monitor.batch != null ? gap() : 0);
    }

    public double uncutRatio() {
        return (double) uncut() / monitor.plan().client().interval().toNanos();
    }

    public long recordCost() {
        return monitor.workers.latest() != null ? monitor.workers.recordCost() : monitor.workload.recordCost();
    }

    public int held() {
        return monitor.workload.held();
    }

    public @Nullable Long backlog() {
        return monitor.lag.backlog.waiting();
    }

    public ConsumerReport.Lag lag() {
        return monitor.lag.report(now());
    }

    /** Null for a consumer without workers. */
    public ConsumerReport.@Nullable Workers workers() {
        return monitor.workers.report();
    }

    public Phase phase() {
        return monitor.workers.longestCall() != null ? Phase.LISTENER : monitor.pace.phase(now());
    }

    public boolean isKeptAlive() {
        return monitor.pace.isKeptAlive();
    }

    public List<Finding> findings() {
        return monitor.diagnosis.findings(snapshot(now()));
    }

    /** Under workers, the record of the longest call. */
    public @Nullable InHand inHand() {
        WorkersView.Call call = monitor.workers.longestCall();
        return call != null ? WorkersMonitor.inHand(call) : recordOfTheConsumer();
    }

    @Nullable
    InHand recordOfTheConsumer() {
        DeliveredRecords batch = monitor.batch;
        return batch != null && monitor.workers.latest() == null
                ? batch.inHand(monitor.plan().traits().batchListener())
                : null;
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
                pace.gap.last() >= warnAt,
                p99 >= warnAt ? new ConsumerSnapshot.SlowP99(p99, warnAt, pace.usualLimit()) : null,
                flow(open, now),
                group(slow != null, now),
                open ? stall(now) : null,
                monitor.progress.refusal(),
                monitor.membership.unreachable(pace.warnShare(), now),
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
                monitor.workers.latest());
    }

    /** The topics are listed only for advice on a slow call or a departure. */
    ConsumerSnapshot.Group group(boolean withTopics, long now) {
        Membership membership = monitor.membership;
        return new ConsumerSnapshot.Group(
                monitor.isClosed() || membership.mayBeOut(now),
                withTopics && membership.hasHeartbeats(now) ? membership.topics() : Set.of(),
                monitor.topics.missing());
    }

    private Progress.@Nullable Stall stall(long now) {
        Progress.Stall stall = monitor.progress.stall(now);
        return stall != null || monitor.workers.latest() == null
                ? stall
                : monitor.workers
                        .retries(now)
                        .filter(monitor.progress::isLong)
                        .findFirst()
                        .orElse(null);
    }

    private @Nullable Death death(long now) {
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
                work(plan, snapshot.slow()),
                monitor.membership.report(now),
                monitor.commits.report(),
                describe(plan));
    }

    private ConsumerReport.Work work(Plan plan, @Nullable SlowCall slow) {
        ConsumerReport.Workers workers = workers();
        return new ConsumerReport.Work(
                // The consumer hands whole polls to its workers, and each of them takes a slice.
                workers != null ? Dispatch.SLICED : plan.dispatch(),
                plan.why(),
                slow != null ? slow.phase() : phase(),
                inHand(),
                held(),
                Duration.ofNanos(recordCost()),
                backlog(),
                lag(),
                workers);
    }

    private Map<String, String> describe(Plan plan) {
        Settings settings = plan.settings();
        ClientSettings client = plan.client();
        KeepAliveStatus keepAlive = monitor.view().keepAlive();
        String unset = keepAlive != null && keepAlive.isAutomatic() ? "automatic" : "off";
        Map<String, String> shown = new LinkedHashMap<>();
        shown.put("mode", settings.observe() ? "observe" : "protect");
        shown.put("budget", Formats.time(settings.budget()));
        shown.put("warn-at", Formats.time(settings.warnAt()));
        shown.put("window", Formats.time(settings.window()));
        shown.put("keep-alive", settings.keepAlive().isZero() ? unset : Formats.time(settings.keepAlive()));
        shown.put("worst-status", settings.worstStatus().name());
        if (plan.hasWorkers()) {
            shown.put("workers", settings.workerCount().toString());
            shown.put("order", settings.orderOr(Order.KEY).label());
        }
        shown.put(
                ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG,
                String.valueOf(client.interval().toMillis()));
        shown.put(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, String.valueOf(client.maxPollRecords()));
        if (client.isClassic()) {
            shown.put(
                    ConsumerConfig.SESSION_TIMEOUT_MS_CONFIG,
                    String.valueOf(client.session().toMillis()));
            shown.put(
                    ConsumerConfig.HEARTBEAT_INTERVAL_MS_CONFIG,
                    String.valueOf(client.heartbeat().toMillis()));
        }
        shown.put(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, String.valueOf(client.autoCommit()));
        return Collections.unmodifiableMap(shown);
    }

    private long now() {
        return monitor.ticker.nanos();
    }
}
