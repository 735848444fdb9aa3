package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.monitor.Backlog;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.Formats;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/** Says what holds a listener back, and what would make it faster. It names no number of workers: {@code auto} finds that. */
record Speedup(String listener, Plan plan, WorkersView.@Nullable Snapshot workers, long cost) {

    /** For a backlog that does not drain, or not soon enough. The trend is null until it has been measured. */
    String advice(Backlog.@Nullable Trend trend) {
        if (trend != null && trend.out() <= 0 && !isHeldBy(WorkersView.HeldBy.RATE)) {
            return "No record is being finished: find the call or the retry that holds them up.";
        } else if (workers == null) {
            return onOneThread(trend);
        }
        WorkersView.Limit limit = workers.limit();
        String cheaper = cheaper(trend);
        return switch (limit.heldBy()) {
            case RATE ->
                "Its rate is the limit, so more workers or instances would not help. Raise %s, if the dependency allows it."
                        .formatted(key("rate"));
            case DEPENDENCY ->
                "The dependency is the limit: more than %s at once only queue or fail, so more workers or instances would not help. Give it more capacity, or %s."
                        .formatted(Formats.count(limit.calls(), "call"), cheaper);
            case CONNECTION_POOL ->
                "A connection pool is the limit: it serves %s at once, so more workers would not help. Enlarge the pool, or %s."
                        .formatted(Formats.count(limit.calls(), "call"), cheaper);
            case MAX_WORKERS ->
                "max-workers=%d is the limit. Raise %s, add consumers, or %s."
                        .formatted(limit.most(), key("max-workers"), cheaper);
            case OUTAGE -> "Its calls have been failing: look at what the listener calls.";
            case WORKERS, NOTHING -> onWorkersOrKeys(workers, trend);
        };
    }

    private String onWorkersOrKeys(WorkersView.Snapshot view, Backlog.@Nullable Trend trend) {
        WorkersView.Limit limit = view.limit();
        if (hasOneWorker(limit)) {
            return onOneThread(trend);
        } else if (limit.heldBy() == WorkersView.HeldBy.WORKERS && hotKey() == null) {
            return limit.auto()
                    ? "workers=auto is at %d and still growing. If that does not catch up, add consumers, or %s."
                            .formatted(limit.calls(), cheaper(trend))
                    : "All %d workers are busy. Set %s=auto, which takes more only while the dependency answers them well. Or %s."
                            .formatted(limit.calls(), key("workers"), cheaper(trend));
        } else if (view.waiting() == 0) {
            return "Its workers are free, and no fetched record waits. Look at fetching, deserializing and outstanding acks.";
        } else if (view.order() == Order.PARTITION) {
            return "More workers would not help. Set order=key if only each key's order matters, or %s."
                    .formatted(cheaper(trend));
        }
        return "More workers or consumers would not help. Spread %s over more keys, set order=none if order does not matter, or %s."
                .formatted(hotKey() != null ? "that traffic" : "the traffic", cheaper(trend));
    }

    private String onOneThread(Backlog.@Nullable Trend trend) {
        double busy = trend != null ? trend.out() * (double) cost / 1e9 : 1;
        if (busy < 0.5) {
            return "Only %d%% of its time goes to the listener. Look at fetching, deserializing, outstanding acks and idleBetweenPolls."
                    .formatted(Math.round(100 * busy));
        } else if (plan.protectsAContainer() && !plan.commitsBypassProxy()) {
            return "If the listener is thread-safe and its records have many keys, set %s=auto. Or add consumers, or %s."
                    .formatted(key("workers"), cheaper(trend));
        }
        String times =
                trend != null && isGrowing(trend) ? KeepingUp.rate(trend.in() / trend.out()) + " times as many, " : "";
        return "Add consumers (%sup to one a partition), or %s.".formatted(times, cheaper(trend));
    }

    private String cheaper(Backlog.@Nullable Trend trend) {
        return trend != null && isGrowing(trend)
                ? "cut the %s a record to under %s"
                        .formatted(Formats.time(cost), Formats.time((long) ((double) cost * trend.out() / trend.in())))
                : "make a record cheaper";
    }

    /** Returns the partition whose records mostly wait for one key while workers are free, if there is one. */
    WorkersView.@Nullable Partition hotKey() {
        if (workers == null || hasOneWorker(workers.limit())) {
            return null;
        }
        boolean free = isHeldBy(WorkersView.HeldBy.NOTHING)
                || (isHeldBy(WorkersView.HeldBy.WORKERS)
                        && workers.calls().size() < workers.limit().calls());
        return workers.partitions().stream()
                .filter(it ->
                        free && it.waiting() > 0 && !it.paused() && 2L * it.hottestKeyRecords() >= it.unfinished())
                .max(Comparator.comparingInt(WorkersView.Partition::hottestKeyRecords))
                .orElse(null);
    }

    /** A sentence on the hot key, after a space, or nothing. */
    String describeHotKey() {
        WorkersView.Partition partition = hotKey();
        if (workers == null || partition == null) {
            return "";
        }
        return workers.order() == Order.PARTITION
                ? " With order=partition, the records of %s run one at a time.".formatted(partition.partition())
                : " One key has %d%% of the records of %s, and they run one at a time. Records without a key count as one key."
                        .formatted(Math.round(100 * partition.hottestKeyShare()), partition.partition());
    }

    private boolean isHeldBy(WorkersView.HeldBy limit) {
        return workers != null && workers.limit().heldBy() == limit;
    }

    private static boolean hasOneWorker(WorkersView.Limit limit) {
        return !limit.auto() && limit.most() == 1;
    }

    private static boolean isGrowing(Backlog.Trend trend) {
        return trend.in() > trend.out();
    }

    private String key(String setting) {
        return SettingsByListener.property(listener, setting);
    }
}
