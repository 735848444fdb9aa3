package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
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

    public long limit() {
        return monitor.pace.limit(now());
    }

    /** Zero under manual assignment, which has no limit. */
    public double gapRatio() {
        return monitor.membership.isSubscribed() ? (double) gap() / limit() : 0;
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

    public long recordCost() {
        return monitor.workload.recordCost();
    }

    public int held() {
        return monitor.workload.held();
    }

    public @Nullable Long backlog() {
        return monitor.backlog.waiting(now());
    }

    public boolean isKeptAlive() {
        return monitor.pace.isKeptAlive();
    }

    public List<Finding> findings() {
        return snapshot(now()).findings();
    }

    public @Nullable InHand inHand() {
        DeliveredRecords batch = monitor.batch;
        return batch != null ? batch.inHand(monitor.plan().traits().batchListener()) : null;
    }

    public ThreadReport thread() {
        return new ThreadReport(Objects.requireNonNull(monitor.pace.thread(), "there is no gap before the first poll"));
    }

    ConsumerSnapshot snapshot(long now) {
        PollGapMonitor pace = monitor.pace;
        long gap = gap();
        long limit = pace.limit(now);
        long usualWarnAt = pace.warnAt(pace.usualLimit());
        long p99 = max() >= usualWarnAt ? p99() : 0;
        boolean open = !monitor.isClosed();
        return new ConsumerSnapshot(
                gap,
                pace.gap.last() >= usualWarnAt,
                p99 >= usualWarnAt ? p99 : 0,
                limit,
                pace.warnAt(limit),
                pace.isKeptAlive(),
                monitor.membership.isSubscribed(),
                pace.phase(now),
                recordCost(),
                open ? monitor.backlog.fallingBehind(now) : null,
                open ? monitor.progress.stall(now) : null,
                monitor.membership.unreachable(pace.warnShare(), now),
                death(gap >= pace.warnAt(limit)));
    }

    private @Nullable Finding death(boolean overdue) {
        Finding shutOut = monitor.membership.shutOut();
        if (shutOut != null) {
            return shutOut;
        }
        Thread thread = monitor.pace.thread();
        // A hand-written loop may pass its consumer from thread to thread.
        boolean expected = monitor.plan().traits().container() || overdue;
        if (thread != null && !thread.isAlive() && expected && monitor.death == null && !monitor.isClosed()) {
            return new Finding(Problem.DEAD, "its thread \"" + thread.getName() + "\" ended without closing it", true);
        }
        return monitor.death;
    }

    public ConsumerReport report() {
        long now = now();
        ConsumerSnapshot snapshot = snapshot(now);
        List<Finding> findings = snapshot.findings();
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
                        Duration.ofNanos(snapshot.gap()),
                        Duration.ofNanos(snapshot.limit()),
                        Duration.ofNanos(snapshot.warnAt()),
                        Duration.ofNanos(p99()),
                        Duration.ofNanos(max()),
                        Duration.ofNanos(uncut()),
                        snapshot.keptAlive()),
                new ConsumerReport.Work(
                        plan.dispatch(),
                        plan.why(),
                        snapshot.phase(),
                        inHand(),
                        held(),
                        Duration.ofNanos(recordCost()),
                        backlog()),
                monitor.membership.report(now),
                monitor.commits.report(),
                describe(plan.settings(), plan.client()));
    }

    private static Map<String, String> describe(Settings settings, ClientSettings client) {
        Map<String, String> shown = new LinkedHashMap<>();
        shown.put("mode", settings.observe() ? "observe" : "protect");
        shown.put("budget", Formats.time(settings.budget()));
        shown.put("warn-at", Formats.time(settings.warnAt()));
        shown.put("window", Formats.time(settings.window()));
        shown.put("keep-alive", settings.keepAlive().isZero() ? "off" : Formats.time(settings.keepAlive()));
        shown.put("worst-status", settings.worstStatus().name());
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
