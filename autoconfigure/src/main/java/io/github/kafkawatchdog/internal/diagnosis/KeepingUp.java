package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.monitor.Backlog;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.CostChange;
import io.github.kafkawatchdog.internal.monitor.OffsetResets;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.Comparator;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Says how a listener keeps up with what arrives, and what would make it faster. */
record KeepingUp(String listener, Plan plan, ConsumerSnapshot.Flow flow) {

    /** Enough to keep up, and a quarter more to drain the backlog. */
    private static final double HEADROOM = 1.25;

    private static final int MOST_WORKERS = 4096;

    Finding fallingBehind(Backlog.Trend trend) {
        Duration drain = trend.timeToDrain();
        String backlog = drain != null
                ? "it fell behind, and its backlog of %d will drain in %s".formatted(trend.to(), Formats.time(drain))
                : "its backlog %s from %d to %d in %s"
                        .formatted(
                                trend.to() > trend.from() ? "grew" : "went",
                                trend.from(),
                                trend.to(),
                                Formats.time(trend.over()));
        CostChange.Rise rise = flow.costRise();
        WorkersView.Partition hot = hotKey();
        String detail =
                "Listener %s handles %s records/s and receives %s/s; %s.%s%s%s backlog=%d record-cost=%s in=%3$s/s out=%2$s/s"
                        .formatted(
                                listener,
                                rate(trend.out()),
                                rate(trend.in()),
                                backlog,
                                flow.oldestWait() > 0
                                        ? " The oldest record has waited at least " + Formats.time(flow.oldestWait())
                                                + "."
                                        : "",
                                rise != null ? " " + rose(rise) + "." : "",
                                hot != null ? " " + hot(hot) : "",
                                trend.to(),
                                Formats.time(cost()));
        return new Finding(Problem.FALLING_BEHIND, detail, false, advice(trend));
    }

    /** Returns a warning if a record costs far more than it did, and the backlog drains, but not soon. */
    @Nullable
    String slowerDrain() {
        CostChange.Rise rise = flow.costRise();
        Backlog.Trend trend = flow.backlog();
        Duration drain = trend != null ? trend.timeToDrain() : null;
        if (rise == null
                || trend == null
                || drain == null
                || drain.compareTo(plan.settings().window().dividedBy(2)) < 0) {
            return null;
        }
        return "Listener %s has become slower. %s, so its backlog of %d will drain in %s. Look for a slow dependency."
                .formatted(listener, rose(rise), trend.to(), Formats.time(drain));
    }

    Finding skipped(OffsetResets.Skips skips) {
        int unlisted = skips.count() - skips.latest().size();
        String ranges = skips.latest().stream()
                .map(it -> "offsets %d to %d of %s".formatted(it.from(), it.to(), it.partition()))
                .collect(Collectors.joining(
                        ", ", "", unlisted > 0 ? " and " + Formats.count(unlisted, "more range") : ""));
        return new Finding(
                Problem.FALLING_BEHIND,
                "Listener %s skipped %s, which it never handled. Its next offset had been removed from the broker, so auto.offset.reset moved it on."
                        .formatted(listener, ranges),
                false,
                "Recover those records from their source, or reset the group's offset to those that are still on the broker. Raise the topic's retention, or keep the group from lagging that long.");
    }

    private String advice(Backlog.Trend trend) {
        WorkersView.Snapshot workers = flow.workers();
        if (trend.out() <= 0) {
            return "No record is being finished: find the call or the retry that holds them up.";
        } else if (trend.timeToDrain() != null) {
            return "It is catching up. If that is too slow, add "
                    + (mayUseWorkers() ? "workers or consumers." : "consumers.");
        }
        int threads = workers != null ? workers.limit().calls() : 1;
        double busy = trend.out() * (double) cost() / 1e9 / threads;
        String cheaper = "cut the %s a record to under %s"
                .formatted(Formats.time(cost()), Formats.time((long) ((double) cost() * trend.out() / trend.in())));
        if (hotKey() != null) {
            return plan.settings().order() == Order.PARTITION
                    ? "More workers would not help. Set order=key if only each key's order matters, or %s."
                            .formatted(cheaper)
                    : "More workers or consumers would not help. Spread that traffic over more keys, set order=none if order does not matter, or %s."
                            .formatted(cheaper);
        } else if (busy < 0.5) {
            return "Only %d%% of its time goes to the listener. Look at fetching, deserializing, outstanding acks and idleBetweenPolls."
                    .formatted(Math.round(100 * busy));
        }
        long needed = (long) Math.ceil(HEADROOM * threads * trend.in() / trend.out());
        if (!mayUseWorkers() || needed > MOST_WORKERS) {
            return "Add consumers (%s times as many, up to one a partition), or %s."
                    .formatted(rate(trend.in() / trend.out()), cheaper);
        }
        return "%s kafka.watchdog.listeners.%s.workers=%d. Or add consumers, or %s."
                .formatted(
                        workers != null ? "Set" : "If the listener is thread-safe and its records have many keys, set",
                        listener.replaceAll("[^\\p{Alnum}]+", "-"),
                        needed,
                        cheaper);
    }

    private boolean mayUseWorkers() {
        return plan.hasWorkers() || (plan.protectsAContainer() && !plan.commitsBypassProxy());
    }

    /** Returns the partition whose records mostly wait for one key while workers are free, if there is one. */
    private WorkersView.@Nullable Partition hotKey() {
        WorkersView.Snapshot workers = flow.workers();
        if (workers == null || workers.calls().size() >= workers.limit().calls()) {
            return null;
        }
        return workers.partitions().stream()
                .filter(it -> it.waiting() > 0 && !it.paused() && 2L * it.hottestKeyRecords() >= it.unfinished())
                .max(Comparator.comparingInt(WorkersView.Partition::hottestKeyRecords))
                .orElse(null);
    }

    private String hot(WorkersView.Partition partition) {
        return plan.settings().order() == Order.PARTITION
                ? "With order=partition, the records of %s run one at a time.".formatted(partition.partition())
                : "One key has %d%% of the records of %s, and they run one at a time. Records without a key count as one key."
                        .formatted(Math.round(100 * partition.hottestKeyShare()), partition.partition());
    }

    private long cost() {
        CostChange.Rise rise = flow.costRise();
        return rise != null ? rise.to() : flow.recordCost();
    }

    private static String rose(CostChange.Rise rise) {
        return "The cost of a record rose from %s to %s".formatted(Formats.time(rise.from()), Formats.time(rise.to()));
    }

    private static String rate(double perSecond) {
        return String.format(Locale.ROOT, perSecond > 0 && perSecond < 0.1 ? "%.3f" : "%.1f", perSecond);
    }
}
