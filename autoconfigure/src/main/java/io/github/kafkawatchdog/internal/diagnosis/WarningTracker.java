package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.Readings;
import io.github.kafkawatchdog.internal.monitor.ThreadReport;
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
import java.util.Queue;
import java.util.Set;

/** Turns findings into one {@link Warning} when a problem begins and one {@link Recovery} when it ends. */
public final class WarningTracker {

    private final ConsumerId id;

    private final Map<Problem, Long> open = new EnumMap<>(Problem.class);

    public WarningTracker(ConsumerId id) {
        this.id = id;
    }

    public synchronized void update(
            ConsumerSnapshot snapshot, Readings scene, Advice advice, long now, Queue<WatchdogEvent> outbox) {
        Set<Problem> present = EnumSet.noneOf(Problem.class);
        for (Finding finding : snapshot.findings()) {
            // A gap past its limit is the same episode as before, and the P99 is only the echo of gaps warned of.
            Problem problem = finding.problem() == Problem.PAST_LIMIT ? Problem.SLOW_GAP : finding.problem();
            if (problem != Problem.SLOW_P99 && present.add(problem) && open.putIfAbsent(problem, now) == null) {
                outbox.add(warning(problem, finding.detail(), snapshot, scene, advice));
            }
        }
        // One slow gap after another is one episode.
        if (snapshot.lastGapSlow()) {
            present.add(Problem.SLOW_GAP);
        }
        if (snapshot.death() == null) {
            endAllBut(present, now, outbox);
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
    }

    private Warning warning(Problem problem, String detail, ConsumerSnapshot snapshot, Readings scene, Advice advice) {
        if (problem != Problem.SLOW_GAP) {
            return new Warning(
                    id,
                    Instant.now(),
                    problem,
                    detail,
                    snapshot.phase(),
                    scene.inHand(),
                    advice.on(problem),
                    List.of());
        }
        InHand inHand = scene.inHand();
        ThreadReport thread = scene.thread();
        Phase phase = thread.refine(snapshot.phase());
        return new Warning(id, Instant.now(), problem, detail, phase, inHand, advice.onSlow(phase), thread.lines());
    }
}
