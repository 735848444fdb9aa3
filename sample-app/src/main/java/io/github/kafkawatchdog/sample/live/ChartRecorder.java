package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.sample.deployment.Audit;
import io.github.kafkawatchdog.sample.deployment.Deployment;
import io.github.kafkawatchdog.sample.live.PageState.HealthProblem;
import io.github.kafkawatchdog.sample.live.PageState.Load;
import io.github.kafkawatchdog.sample.live.PageState.Moment;
import io.github.kafkawatchdog.sample.orders.SlowDownstream;
import io.github.kafkawatchdog.sample.staging.StagingTable.State;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps the charts' last minute, so that a page opened late shows it too. */
final class ChartRecorder {

    static final Duration PERIOD = Duration.ofMillis(200);

    /** An older answer from the broker is not shown as the present state. */
    static final Duration MAX_AUDIT_AGE = Duration.ofSeconds(3);

    private static final int MAX_MOMENTS = 300;

    private final Deployment deployment;
    private final HealthReader health;
    private final Clock clock;
    private final Deque<Moment> moments = new ArrayDeque<>();
    private List<HealthProblem> problems = List.of();
    private volatile @Nullable DatedAudit lastAudit;

    /** The moments, oldest first, and the health problems of the newest. */
    record Snapshot(List<Moment> moments, List<HealthProblem> problems) {}

    private record DatedAudit(long at, Audit audit) {}

    ChartRecorder(Deployment deployment, HealthReader health, Clock clock) {
        this.deployment = deployment;
        this.health = health;
        this.clock = clock;
    }

    /** Runs separately from {@link #recordMoment()}, so that a slow broker does not stop the other charts. */
    void askBroker() {
        Audit audit = deployment.audit();
        lastAudit = new DatedAudit(clock.millis(), audit);
    }

    /** Null while the broker does not answer. */
    @Nullable
    Audit recentAudit() {
        DatedAudit last = lastAudit;
        return last != null && clock.millis() - last.at() <= MAX_AUDIT_AGE.toMillis() ? last.audit() : null;
    }

    void recordMoment() {
        long at = clock.millis();
        HealthReader.Snapshot now = health.read();
        Audit audit = recentAudit();
        SlowDownstream downstream = deployment.downstream();
        Moment moment = new Moment(
                at,
                deployment.isRestarting() ? "restarting" : deployment.strategy().label(),
                now.status(),
                audit == null ? null : audit.group().lag(),
                deployment.table().count(State.WAITING),
                new Load(health.workers(), downstream.calls(), downstream.capacity(), downstream.isAway()),
                now.readings());
        synchronized (this) {
            if (moments.size() == MAX_MOMENTS) {
                moments.removeFirst();
            }
            moments.addLast(moment);
            problems = now.problems();
        }
    }

    synchronized Snapshot snapshot() {
        return new Snapshot(List.copyOf(moments), problems);
    }
}
