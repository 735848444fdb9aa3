package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.diagnosis.WarningTracker;
import io.github.kafkawatchdog.internal.dispatch.Batch;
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
public final class Readings implements WarningTracker.Scene {

    private final ConsumerMonitor watch;
    private final Map<String, String> settingsInForce;

    public Readings(ConsumerMonitor watch) {
        this.watch = watch;
        this.settingsInForce = describe(watch.plan().settings(), watch.plan().client());
    }

    public long gap() {
        return watch.isClosed() ? 0 : watch.pace.current(now());
    }

    public long limit() {
        return watch.pace.limit(now());
    }

    /** Zero under manual assignment, which has no limit. */
    public double gapRatio() {
        return watch.membership.isSubscribed() ? (double) gap() / limit() : 0;
    }

    public double warnShare() {
        return watch.pace.warnShare();
    }

    public long p99() {
        return watch.pace.gap.window().p99(now());
    }

    public long max() {
        return watch.pace.gap.window().max(now());
    }

    public long uncut() {
        return watch.workload.uncut() + (watch.batch != null ? gap() : 0);
    }

    public long recordCost() {
        return watch.workload.recordCost();
    }

    public int held() {
        return watch.workload.held();
    }

    public @Nullable Long backlog() {
        return watch.backlog.waiting(now());
    }

    public boolean isKeptAlive() {
        return watch.pace.isKeptAlive();
    }

    public List<Finding> findings() {
        return snapshot(now()).findings();
    }

    @Override
    public @Nullable InHand inHand() {
        Batch<?, ?> batch = watch.batch;
        return batch != null ? batch.inHand(watch.plan().traits().batchListener()) : null;
    }

    @Override
    public ThreadReport thread() {
        return new ThreadReport(Objects.requireNonNull(watch.pace.thread(), "there is no gap before the first poll"));
    }

    public ConsumerSnapshot snapshot(long now) {
        PollGapMonitor pace = watch.pace;
        long gap = gap();
        long limit = pace.limit(now);
        long usualWarnAt = pace.warnAt(pace.usualLimit());
        long p99 = max() >= usualWarnAt ? p99() : 0;
        boolean open = !watch.isClosed();
        return new ConsumerSnapshot(
                gap,
                pace.gap.last() >= usualWarnAt,
                p99 >= usualWarnAt ? p99 : 0,
                limit,
                pace.warnAt(limit),
                pace.isKeptAlive(),
                watch.membership.isSubscribed(),
                pace.phase(now),
                recordCost(),
                open ? watch.backlog.fallingBehind(now) : null,
                open ? watch.progress.stall(now) : null,
                watch.membership.unreachable(pace.warnShare(), now),
                death(gap >= pace.warnAt(limit)));
    }

    private @Nullable Finding death(boolean overdue) {
        Finding shutOut = watch.membership.shutOut();
        if (shutOut != null) {
            return shutOut;
        }
        Thread thread = watch.pace.thread();
        // A hand-written loop may pass its consumer from thread to thread.
        boolean expected = watch.plan().traits().container() || overdue;
        if (thread != null && !thread.isAlive() && expected && watch.death == null && !watch.isClosed()) {
            return new Finding(Problem.DEAD, "its thread \"" + thread.getName() + "\" ended without closing it", true);
        }
        return watch.death;
    }

    public ConsumerReport report() {
        long now = now();
        ConsumerSnapshot snapshot = snapshot(now);
        List<Finding> findings = snapshot.findings();
        Plan plan = watch.plan();
        Condition worst = findings.stream()
                .map(it -> it.problem().condition())
                .max(Comparator.naturalOrder())
                .orElse(Condition.UP);
        return new ConsumerReport(
                watch.id(),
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
                        watch.dispatch,
                        watch.dispatch == plan.dispatch() ? plan.why() : "something reads its records as lists",
                        snapshot.phase(),
                        inHand(),
                        held(),
                        Duration.ofNanos(recordCost()),
                        backlog()),
                watch.membership.report(now),
                watch.ledger.report(),
                settingsInForce);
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
        if (client.protocol() != ClientSettings.Protocol.CONSUMER) {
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
        return watch.ticker.nanos();
    }
}
