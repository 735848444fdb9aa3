package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.monitor.Backlog;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.CostChange;
import io.github.kafkawatchdog.internal.monitor.OffsetResets;
import io.github.kafkawatchdog.internal.monitor.WorkersState;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.Locale;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Says how a listener keeps up with what arrives. */
record KeepingUp(String listener, Plan plan, ConsumerSnapshot.Flow flow) {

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
                                speedup().describeHotKey(),
                                trend.to(),
                                Formats.time(cost()));
        return new Finding(Problem.FALLING_BEHIND, detail, false, speedup().advice(trend));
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

    Speedup speedup() {
        WorkersState workers = flow.workers();
        return new Speedup(listener, plan, workers != null ? workers.view() : null, cost());
    }

    private long cost() {
        CostChange.Rise rise = flow.costRise();
        return rise != null ? rise.to() : flow.recordCost();
    }

    private static String rose(CostChange.Rise rise) {
        return "The cost of a record rose from %s to %s".formatted(Formats.time(rise.from()), Formats.time(rise.to()));
    }

    static String rate(double perSecond) {
        return String.format(Locale.ROOT, perSecond > 0 && perSecond < 0.1 ? "%.3f" : "%.1f", perSecond);
    }
}
