package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.OffsetResets;
import io.github.kafkawatchdog.internal.monitor.Readings;
import io.github.kafkawatchdog.internal.monitor.SlowCall;
import io.github.kafkawatchdog.internal.monitor.ThreadReport;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Turns findings into one {@link Warning} when a problem begins and one {@link Recovery} when it ends. Times are in
 * nanoseconds.
 */
final class WarningTracker {

    private final ConsumerId id;

    // All guarded by this.
    /** When each problem that has not ended began. */
    private final Map<Problem, Long> open = new EnumMap<>(Problem.class);

    private SlowCall.@Nullable Setting warnedOf;
    private long slowUntil;
    private long remindedAt;
    private OffsetResets.@Nullable Skips skipsWarnedOf;

    WarningTracker(ConsumerId id) {
        this.id = id;
    }

    synchronized void update(
            ConsumerSnapshot snapshot, Findings words, Readings readings, Queue<WatchdogEvent> outbox) {
        long now = snapshot.now();
        Set<Problem> present = EnumSet.noneOf(Problem.class);
        Finding skipped = skipped(snapshot, words);
        for (Finding finding : words.of(snapshot)) {
            // A gap past its limit is the same problem as before, and the P99 only reflects gaps that were warned of.
            Problem problem = finding.problem() == Problem.PAST_LIMIT ? Problem.SLOW_GAP : finding.problem();
            if (problem == Problem.SLOW_P99) {
                continue;
            }
            present.add(problem);
            boolean begins = open.putIfAbsent(problem, now) == null;
            if (problem == Problem.SLOW_GAP) {
                warnOfSlowCall(finding, snapshot, outbox);
            } else if (finding.equals(skipped) ? areNew(snapshot.flow().skips()) : begins) {
                outbox.add(warning(problem, finding, readings.phase(), readings.inHand(), List.of()));
                remindedAt = problem == Problem.FALLING_BEHIND ? now : remindedAt;
            } else if (problem == Problem.FALLING_BEHIND && !finding.equals(skipped)) {
                remind(finding, words.plan().settings().window(), now);
            }
        }
        if (isStillSlow(snapshot, present, words.plan())) {
            present.add(Problem.SLOW_GAP);
        }
        if (snapshot.isHalted()) {
            // A pause or an outage hides these, and does not cure them.
            present.addAll(List.of(Problem.FALLING_BEHIND, Problem.DELAYED));
        }
        if (snapshot.death() == null && !snapshot.group().mayBeOut()) {
            endAllBut(present, now, outbox);
        }
    }

    private @Nullable Finding skipped(ConsumerSnapshot snapshot, Findings words) {
        OffsetResets.Skips skips = snapshot.flow().skips();
        return skips != null ? new KeepingUp(words.listener(), words.plan(), snapshot.flow()).skipped(skips) : null;
    }

    private boolean areNew(OffsetResets.@Nullable Skips skips) {
        boolean areNew = !Objects.equals(skips, skipsWarnedOf);
        skipsWarnedOf = skips;
        return areNew;
    }

    /** One slow call after another is one warning, unless an eviction came between them or a further limit is near. */
    private void warnOfSlowCall(Finding finding, ConsumerSnapshot snapshot, Queue<WatchdogEvent> outbox) {
        SlowCall call = Objects.requireNonNull(snapshot.slow() != null ? snapshot.slow() : snapshot.transaction());
        if (warnedOf == null || (warnedOf == SlowCall.Setting.TRANSACTION && call.setting() != warnedOf)) {
            warnedOf = call.setting();
            outbox.add(warning(
                    Problem.SLOW_GAP, finding, call.phase(), call.inHand(), new ThreadReport(call.thread()).lines()));
        }
        // No poll marks the end of a worker's call or a transaction, so wait as long as the next would take to show.
        boolean endsAtAPoll = call.worker() == 0 && call.setting() != SlowCall.Setting.TRANSACTION;
        slowUntil = snapshot.now() + (endsAtAPoll ? 0 : call.warnAt());
    }

    /** After an eviction, the consumer has recovered only once it has kept its place for an interval. */
    private boolean isStillSlow(ConsumerSnapshot snapshot, Set<Problem> present, Plan plan) {
        if (!open.containsKey(Problem.SLOW_GAP)) {
            return false;
        }
        if (snapshot.group().mayBeOut()) {
            slowUntil = snapshot.now() + plan.client().interval().toNanos();
            warnedOf = present.contains(Problem.SLOW_GAP) ? warnedOf : null;
        }
        return snapshot.lastGapSlow() || snapshot.now() - slowUntil < 0;
    }

    /** The warning has the numbers of its own time, so the log gets fresh ones once a window. */
    private void remind(Finding finding, Duration window, long now) {
        if (now - remindedAt >= window.toNanos()) {
            remindedAt = now;
            WatchdogLog.warn(id, "Still behind. %s advice=\"%s\"".formatted(finding.detail(), finding.advice()));
        }
    }

    private void endAllBut(Set<Problem> present, long now, Queue<WatchdogEvent> outbox) {
        open.entrySet().removeIf(episode -> {
            boolean over = !present.contains(episode.getKey());
            if (over) {
                outbox.add(
                        new Recovery(id, Instant.now(), episode.getKey(), Duration.ofNanos(now - episode.getValue())));
            }
            return over;
        });
        warnedOf = open.containsKey(Problem.SLOW_GAP) ? warnedOf : null;
    }

    private Warning warning(
            Problem problem, Finding finding, Phase phase, @Nullable InHand inHand, List<String> stack) {
        return new Warning(id, Instant.now(), problem, finding.detail(), phase, inHand, finding.advice(), stack);
    }
}
