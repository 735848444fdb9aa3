package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.membership.Membership;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.jspecify.annotations.Nullable;

/**
 * All that is known about one consumer. Its thread writes here through {@link #observer}; the watchdog's thread, health
 * and meters read, and never call the client.
 */
public final class ConsumerMonitor {

    /** Where a monitor's news goes. */
    public interface Registry {

        void announce(WatchdogEvent event);

        void retire(ConsumerMonitor monitor);
    }

    final Ticker ticker;
    final PollGapMonitor pace;
    final Membership membership;
    final CommitCounter commits = new CommitCounter();
    final Workload workload = new Workload();
    final Backlog backlog;
    final Progress progress;
    final Diagnosis diagnosis;

    /** The batch that is out. */
    volatile @Nullable DeliveredRecords batch;

    volatile @Nullable Finding death;

    private final ConsumerId id;
    private final Owner owner;
    private final Registry registry;
    private final Readings readings;
    private final ConsumerObserver observer;

    /** Emptied by whoever fills it, right after. */
    private final Queue<WatchdogEvent> outbox = new ConcurrentLinkedQueue<>();

    private volatile Plan plan;
    private volatile @Nullable ConsumerView view;
    private volatile ConsumerMetricsRecorder recorder = ConsumerMetricsRecorder.NONE;
    private volatile @Nullable Long closedAt;

    public ConsumerMonitor(
            ConsumerId id,
            Plan plan,
            Owner owner,
            ClientMetrics metrics,
            Diagnosis diagnosis,
            Registry registry,
            Ticker ticker) {
        long now = ticker.nanos();
        this.id = id;
        this.plan = plan;
        this.owner = owner;
        this.diagnosis = diagnosis;
        this.registry = registry;
        this.ticker = ticker;
        this.pace = new PollGapMonitor(this, plan, now);
        this.backlog = new Backlog(plan.settings().window(), plan.client().maxPollRecords());
        this.progress = new Progress(plan.settings().window().dividedBy(2));
        this.readings = new Readings(this);
        this.membership = new Membership(id, plan.client(), metrics, witness(), outbox, now);
        this.observer = new ConsumerEvents(this);
    }

    private Membership.Witness witness() {
        return new Membership.Witness() {
            @Override
            public @Nullable Long uncommitted() {
                return ConsumerMonitor.this.uncommitted();
            }

            @Override
            public String advice(Cause cause, Phase phase) {
                return diagnosis.advice(cause, phase);
            }
        };
    }

    public ConsumerId id() {
        return id;
    }

    public Plan plan() {
        return plan;
    }

    public Readings readings() {
        return readings;
    }

    public ConsumerObserver observer() {
        return observer;
    }

    /** Call it before the consumer's first poll, and before anything reads this monitor. */
    public void start(ConsumerView consumer) {
        view = consumer;
        diagnosis.follow(plan);
    }

    ConsumerView view() {
        return Objects.requireNonNull(view, "the monitor has not been started");
    }

    void follow(Plan next) {
        plan = next;
        diagnosis.follow(next);
    }

    /** The container has stopped this consumer on an error. It stays listed, as dead, until it is retired. */
    public void died(String why, boolean restartHelps) {
        death = new Finding(Problem.DEAD, why, restartHelps);
    }

    public boolean isDead() {
        return death != null;
    }

    public void countWith(ConsumerMetricsRecorder meters) {
        recorder = meters;
    }

    public void closeMeters() {
        count(ConsumerMetricsRecorder::close);
    }

    void count(java.util.function.Consumer<ConsumerMetricsRecorder> update) {
        try {
            update.accept(recorder);
        } catch (Throwable fault) {
            FaultGuard.note(fault);
        }
    }

    @Nullable
    Long uncommitted() {
        return plan.commitsUnseen() ? null : view().uncommitted();
    }

    void left(boolean closed, @Nullable Long uncommitted) {
        long now = ticker.nanos();
        batch = null;
        workload.polled(false, 0);
        progress.givenUp(membership.report(now).assignment());
        membership.left(uncommitted, now);
        announce();
        if (closed) {
            closedAt = now;
            // A container says next whether it stopped on an error.
            if (!plan.traits().container()) {
                registry.retire(this);
            }
        }
    }

    boolean isClosed() {
        return closedAt != null;
    }

    public boolean hasBeenClosedFor(Duration time) {
        Long closed = closedAt;
        return closed != null && ticker.nanos() - closed >= time.toNanos();
    }

    /** Called regularly, on the watchdog's thread. */
    public void tick() {
        long now = ticker.nanos();
        if (!isClosed()) {
            membership.tick(now);
            pace.tick(now);
            progress.excuse(owner::isPauseRequested, now);
        }
        diagnosis.update(readings.snapshot(now), readings, now, outbox);
        announce();
    }

    void announce() {
        if (outbox.isEmpty()) {
            return;
        }
        synchronized (outbox) {
            for (WatchdogEvent next = outbox.poll(); next != null; next = outbox.poll()) {
                WatchdogEvent event = next;
                count(meters -> meters.event(event));
                registry.announce(event);
            }
        }
    }
}
