package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.monitor.Backlog;
import io.github.kafkawatchdog.internal.monitor.WorkersState;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Says why a listener's records wait: a pause, an outage, a partition that stands still, or a rebalance. */
record Waiting(String listener, Plan plan, long now) {

    static final String GENTLER_REBALANCES =
            "Under an eager assignor the whole group stops until a rebalance ends. Set group.protocol=consumer, or partition.assignment.strategy to CooperativeStickyAssignor alone, so that only the partitions that move stop.";

    Finding paused(long since, long backlog) {
        String detail = "Listener %s was paused through the endpoint %s ago, and keeps its partitions. backlog=%d"
                .formatted(listener, Formats.roughly(Duration.ofNanos(now - since)), backlog);
        return new Finding(Problem.PAUSED, detail, false, "Resume it by posting paused=false to the endpoint.");
    }

    Finding outage(WorkersView.Outage outage, long backlog) {
        Duration lasted = Duration.ofNanos(now - outage.since());
        Long boundEndsAt = outage.boundEndsAt();
        String givingUp = "records are being given up at one thread's pace, as far as the error handler does so.";
        String fate;
        String advice = "Find out why the listener's dependency fails. ";
        if (boundEndsAt == null) {
            fate = "Without the outage setting, " + givingUp;
            advice += "To wait for it and give no record up, set %s, to 30m for example."
                    .formatted(SettingsByListener.property(listener, "outage"));
        } else if (boundEndsAt - now > 0) {
            fate = "None is given up until the outage setting runs out, in %s."
                    .formatted(Formats.roughly(Duration.ofNanos(boundEndsAt - now)));
            advice +=
                    "The listener goes on by itself once a call succeeds. If one bad record is the only one that is tried, post giveUp to the endpoint.";
        } else {
            fate = "The outage setting ran out %s ago, so %s"
                    .formatted(Formats.roughly(Duration.ofNanos(now - boundEndsAt)), givingUp);
            advice += "To give no more records up, post paused=true to the endpoint until it is back.";
        }
        String detail =
                "Listener %s has had every call fail for %s, last with %s, and has %s waiting. %s since=%s backlog=%d"
                        .formatted(
                                listener,
                                Formats.roughly(lasted),
                                outage.exception(),
                                Formats.count(backlog, "record"),
                                fate,
                                Instant.now().minus(lasted).truncatedTo(ChronoUnit.SECONDS),
                                backlog);
        return new Finding(Problem.OUTAGE, detail, false, advice);
    }

    Finding delayed(long delay, long backlog, Speedup speedup, Backlog.@Nullable Trend trend) {
        String detail =
                "Listener %s has kept a record waiting for %s, past the %s allowed (max-delay).%s delay=%2$s limit=%3$s backlog=%d"
                        .formatted(
                                listener,
                                Formats.time(delay),
                                Formats.time(
                                        Objects.requireNonNull(plan.settings().maxDelay())),
                                speedup.describeHotKey(),
                                backlog);
        return new Finding(Problem.DELAYED, detail, false, speedup.advice(trend));
    }

    /** Returns the partition that has stood still for longest, if any has. */
    @Nullable
    Finding standstill(WorkersState workers) {
        List<WorkersState.Blocked> still = workers.blocked().stream()
                .filter(WorkersState.Blocked::standsStill)
                .toList();
        if (still.isEmpty()) {
            return null;
        }
        WorkersState.Blocked blocked = still.get(0);
        WorkersView.Partition partition = blocked.partition();
        WorkersView.Call call = workers.callOnOldest(partition);
        WorkersView.Failing failing = workers.failingOldest(partition);
        String state;
        String advice;
        if (failing != null || (call != null && call.attempt() > 1)) {
            state = "has had "
                    + Formats.count(
                            failing != null
                                    ? failing.attempts()
                                    : Objects.requireNonNull(call).attempt(),
                            "attempt");
            advice = "Post giveUp=%s to the endpoint, or limit the error handler's attempts."
                    .formatted(blocked.behind());
        } else if (call != null) {
            state = "has been in the call of worker %d for %s"
                    .formatted(call.worker(), Formats.time(now - call.startedAt()));
            advice = "Find thread \"%s\" in a thread dump, and give its call a timeout."
                    .formatted(call.thread().getName());
        } else {
            state = "is in no call, and not acknowledged";
            advice = "Find out why the listener does not acknowledge that record, or complete its future.";
        }
        String detail =
                "Listener %s has stood still on %s for %s, behind %s, which %s. The partition is not fetched, because %s.%s"
                        .formatted(
                                listener,
                                partition.partition(),
                                Formats.time(blocked.time()),
                                blocked.behind(),
                                state,
                                why(partition.bound()),
                                still.size() > 1
                                        ? " Also standing still: " + Formats.count(still.size() - 1L, "other partition")
                                                + "."
                                        : "");
        return new Finding(Problem.STALLED, detail, false, advice);
    }

    private static String why(WorkersView.Bound bound) {
        return switch (bound) {
            case METADATA -> "its commit can list no more unfinished records";
            case ACKNOWLEDGMENTS -> "too many of its records wait for an acknowledgment";
            case MEMORY, NONE -> "its waiting records fill its share of the buffer";
        };
    }

    /** Takes the calls that the rebalance waits for, the oldest first. */
    String rebalance(long since, List<WorkersView.Call> calls) {
        WorkersView.Call oldest = calls.get(0);
        return "A rebalance has waited %s for listener %s, whose worker %d has been in its call on %s for %s%s. Give that call a timeout.%s"
                .formatted(
                        Formats.time(now - since),
                        listener,
                        oldest.worker(),
                        WorkersState.inHand(oldest),
                        Formats.time(now - oldest.startedAt()),
                        calls.size() > 1 ? ", and for " + Formats.count(calls.size() - 1L, "later call") : "",
                        plan.client().protocol() == ClientSettings.Protocol.EAGER ? " " + GENTLER_REBALANCES : "");
    }
}
