package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.monitor.Backlog;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.Death;
import io.github.kafkawatchdog.internal.monitor.HangDetector;
import io.github.kafkawatchdog.internal.monitor.OffsetResets;
import io.github.kafkawatchdog.internal.monitor.Progress;
import io.github.kafkawatchdog.internal.monitor.SlowCall;
import io.github.kafkawatchdog.internal.monitor.WorkersState;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * Says what is wrong with one consumer: who, what, and how long against what limit. A detail is whole sentences, and
 * ends with its numbers as {@code key=value} fields.
 */
record Findings(String listener, Plan plan) {

    /** The worst first. A problem that only follows from another is left out. */
    List<Finding> of(ConsumerSnapshot snapshot) {
        Death death = snapshot.death();
        if (death != null) {
            Deaths deaths = new Deaths(plan);
            String detail = who() + "has stopped consuming: %s.".formatted(deaths.reason(death));
            return List.of(new Finding(Problem.DEAD, detail, death.restartHelps(), deaths.advice(death)));
        }
        List<Finding> findings = new ArrayList<>(0);
        boolean refused = snapshot.refusal() != null;
        SlowCall slow = snapshot.slow() != null ? snapshot.slow() : snapshot.transaction();
        // Spring sleeps between its attempts after a refusal. That is no slow call, unless it costs the membership.
        if (slow != null && !(refused && slow.inHand() == null && !slow.isPastLimit())) {
            findings.add(slow(slow, snapshot));
        }
        Waiting waiting = new Waiting(listener, plan, snapshot.now());
        ConsumerSnapshot.Waits waits = snapshot.waits();
        if (waits != null && waits.pausedSince() != null) {
            findings.add(waiting.paused(waits.pausedSince(), waits.backlog()));
        }
        if (waits != null && waits.outage() != null) {
            findings.add(waiting.outage(waits.outage(), waits.backlog()));
        }
        ConsumerSnapshot.SlowP99 p99 = snapshot.p99();
        if (p99 != null && !refused) {
            findings.add(p99(p99));
        }
        KeepingUp keepingUp = new KeepingUp(listener, plan, snapshot.flow());
        Backlog.Trend trend = snapshot.flow().fallingBehind();
        Progress.Stall stall = snapshot.stall();
        WorkersState workers = snapshot.flow().workers();
        Finding stalled = workers != null && !refused ? waiting.standstill(workers) : null;
        if (stalled == null && stall != null) {
            String atOnce = (workers != null
                                    || (plan.traits().container()
                                            && !plan.traits().batchListener()))
                            && stall.kind() == Progress.Kind.RETRIED
                    ? " To end it now, post giveUp=" + stall.subject() + " to the endpoint."
                    : "";
            stalled =
                    new Finding(Problem.STALLED, stalled(stall, snapshot.now()), false, Advice.onStall(stall) + atOnce);
        }
        if (trend != null && !snapshot.isHalted() && (stalled == null || trend.out() > 0)) {
            findings.add(keepingUp.fallingBehind(trend));
        }
        OffsetResets.Skips skips = snapshot.flow().skips();
        if (skips != null) {
            findings.add(keepingUp.skipped(skips));
        }
        if (stalled != null) {
            findings.add(stalled);
        }
        if (waits != null && waits.delay() != null && !waits.isHalted()) {
            findings.add(waiting.delayed(
                    waits.delay(),
                    waits.backlog(),
                    keepingUp.speedup(),
                    snapshot.flow().backlog()));
        }
        Duration unreachable = snapshot.unreachable();
        if (unreachable != null && !refused) {
            String detail = who()
                    + "has had no answer from its group's coordinator for %s.".formatted(Formats.time(unreachable));
            findings.add(new Finding(Problem.UNREACHABLE, detail, false, Advice.UNREACHABLE));
        }
        return findings;
    }

    private Finding slow(SlowCall call, ConsumerSnapshot snapshot) {
        // A transaction that times out costs no membership.
        boolean down = call.isPastLimit() && call.setting() != SlowCall.Setting.TRANSACTION;
        HangDetector.Hang hang = down && snapshot.refusal() == null ? snapshot.hang() : null;
        String detail = "%s%s%s gap=%s warn-at=%s limit=%s time-left=%s%s"
                .formatted(
                        howLong(call),
                        call.setting() == SlowCall.Setting.AUTOMATIC_KEEP_ALIVE ? keptAlive(call) : "",
                        hang != null ? hung(hang) : "",
                        Formats.time(call.length()),
                        Formats.time(call.warnAt()),
                        Formats.time(call.limit()),
                        Formats.time(Math.max(0, call.limit() - call.length())),
                        call.keptAlive() ? " kept-alive=true" : "");
        String advice = new Advice(plan).onSlow(call, snapshot.group(), snapshot.refusal());
        return new Finding(
                down ? Problem.PAST_LIMIT : Problem.SLOW_GAP,
                detail,
                hang != null,
                hang != null ? "Restart the process to free the thread. " + advice : advice);
    }

    private String howLong(SlowCall call) {
        String doing;
        if (call.worker() > 0) {
            doing = "has had worker %d in one call, on %s,".formatted(call.worker(), call.inHand());
        } else if (call.setting() == SlowCall.Setting.TRANSACTION) {
            doing = "has been in one transactional call, on %s,".formatted(call.inHand());
        } else {
            doing = "has not called poll()";
        }
        String setting =
                switch (call.setting()) {
                    case INTERVAL, AUTOMATIC_KEEP_ALIVE -> "max.poll.interval.ms";
                    case SESSION -> "session.timeout.ms, during a rebalance";
                    case KEEP_ALIVE -> "kafka.watchdog.keep-alive";
                    case TRANSACTION -> "transaction.timeout.ms";
                };
        long allowed = call.setting() == SlowCall.Setting.AUTOMATIC_KEEP_ALIVE
                ? plan.client().interval().toNanos()
                : call.limit();
        return who()
                + "%s for %s%s the %s allowed (%s)."
                        .formatted(
                                doing,
                                Formats.time(call.length()),
                                call.length() < allowed ? " of" : ", past",
                                Formats.time(allowed),
                                setting);
    }

    private String keptAlive(SlowCall call) {
        return call.isPastLimit()
                ? " The call is no longer kept alive."
                : " The call is kept alive while its thread keeps working, for %s more at most; it leaves the group %s after it stops working."
                        .formatted(
                                Formats.time(Math.max(0, call.longest() - call.length())),
                                Formats.time(plan.client().interval()));
    }

    private static String hung(HangDetector.Hang hang) {
        return switch (hang) {
            case DEADLOCKED -> " Its thread is deadlocked.";
            case SILENT -> " Its thread has not run for four times max.poll.interval.ms, so it is probably hung.";
            case ENDLESS -> " The call is probably in an endless loop.";
        };
    }

    private Finding p99(ConsumerSnapshot.SlowP99 p99) {
        String detail = who()
                + "has had slow calls in the last %s: 1 in 100 gaps between polls took %s or more, of the %s allowed. p99=%2$s warn-at=%s limit=%3$s"
                        .formatted(
                                Formats.time(plan.settings().window()),
                                Formats.time(p99.p99()),
                                Formats.time(p99.limit()),
                                Formats.time(p99.warnAt()));
        return new Finding(Problem.SLOW_P99, detail, false, Advice.SLOW_P99);
    }

    private String stalled(Progress.Stall stall, long now) {
        String time = Formats.time(now - stall.since());
        String limit = Formats.time(plan.settings().window().dividedBy(2));
        return switch (stall.kind()) {
            case NOT_AUTHORIZED ->
                who()
                        + "is refused %s by the broker: %s in %s."
                                .formatted(stall.subject(), Formats.count(stall.count(), "refusal"), time);
            case NOT_AUTHENTICATED ->
                who()
                        + "cannot authenticate with the broker (%s): %s in %s."
                                .formatted(stall.subject(), Formats.count(stall.count(), "refusal"), time);
            case UNREADABLE ->
                who()
                        + "cannot deserialize %s: poll() has thrown RecordDeserializationException %d times in %s (limit %s)."
                                .formatted(stall.subject(), stall.count(), time, limit);
            case POLL_FAILS ->
                who()
                        + "gets no records: poll() has thrown %d times in a row in %s (limit %s), last %s."
                                .formatted(stall.count(), time, limit, stall.subject());
            case RETRIED ->
                who()
                        + "has retried %s %d times in %s (limit %s), which blocks the records behind it."
                                .formatted(stall.subject(), stall.count(), time, limit);
            case PAUSED ->
                who()
                        + "has had %s paused for %s (limit %s) with no commit, though its container was not asked to pause."
                                .formatted(stall.subject(), time, limit);
        };
    }

    private String who() {
        return "Listener " + listener + " ";
    }
}
