package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.diagnosis.Advice;
import io.github.kafkawatchdog.internal.diagnosis.WarningTracker;
import io.github.kafkawatchdog.internal.dispatch.Batch;
import io.github.kafkawatchdog.internal.membership.Ledger;
import io.github.kafkawatchdog.internal.membership.Membership;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import java.time.Duration;
import java.util.Collection;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * All that is known about one consumer. Its thread writes here as it works; the watchdog's thread, health and meters
 * read, and never call the client.
 */
public final class ConsumerMonitor {

    public final Owner owner;
    public final Ticker ticker;
    public final PollGapMonitor pace;
    public final Membership membership;
    public final Ledger ledger = new Ledger();
    public final Workload workload = new Workload();
    public final Backlog backlog;
    public final Progress progress;

    /** The batch that is out. */
    public volatile @Nullable Batch<?, ?> batch;

    public volatile Dispatch dispatch;
    public volatile @Nullable Finding death;

    private final ConsumerId id;
    private final Plan plan;
    private final ConsumerRegistry registry;
    private final WarningTracker warnings;
    private final Readings readings;
    private final Batch.Stretch toLedger = ledger::handedOut;

    /** Emptied by whoever fills it, right after. */
    private final Queue<WatchdogEvent> outbox = new ConcurrentLinkedQueue<>();

    private volatile ConsumerMetricsRecorder recorder = ConsumerMetricsRecorder.NONE;
    private volatile @Nullable Long closedAt;

    public ConsumerMonitor(
            ConsumerId id, Plan plan, Owner owner, ClientMetrics metrics, ConsumerRegistry registry, Ticker ticker) {
        long now = ticker.nanos();
        Advice advice = new Advice(plan);
        this.id = id;
        this.plan = plan;
        this.owner = owner;
        this.registry = registry;
        this.ticker = ticker;
        this.dispatch = plan.dispatch();
        this.pace = new PollGapMonitor(this, plan, now);
        this.backlog = new Backlog(plan.settings().window(), plan.client().maxPollRecords());
        this.progress = new Progress(plan.settings().window().dividedBy(2));
        this.warnings = new WarningTracker(id, advice);
        this.readings = new Readings(this);
        this.membership = new Membership(id, plan.client(), metrics, witness(advice), outbox, now);
    }

    private Membership.Witness witness(Advice advice) {
        return new Membership.Witness() {
            @Override
            public @Nullable Long uncommitted() {
                return ConsumerMonitor.this.uncommitted();
            }

            @Override
            public String advice(Cause cause, Phase phase) {
                return advice.on(cause, phase);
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

    /** The container has stopped this consumer on an error. It stays on the roster, as dead, until it is retired. */
    public void died(String why, boolean restartHelps) {
        death = new Finding(Problem.DEAD, why, restartHelps);
    }

    public void countWith(ConsumerMetricsRecorder meters) {
        recorder = meters;
    }

    public void count(java.util.function.Consumer<ConsumerMetricsRecorder> update) {
        try {
            update.accept(recorder);
        } catch (Throwable fault) {
            FaultGuard.note(fault);
        }
    }

    public void commitFailed(CommitFailure kind) {
        ledger.failed(kind);
        count(meters -> meters.commitFailed(kind));
    }

    public void noteHandedOut() {
        Batch<?, ?> current = batch;
        if (current != null) {
            current.handedOut(toLedger);
        }
    }

    @Nullable
    public Long uncommitted() {
        noteHandedOut();
        return commitsUnseen() ? null : ledger.uncommitted();
    }

    /** Whether offsets are committed by the client itself, or by a producer. */
    public boolean commitsUnseen() {
        return plan.client().autoCommit() || plan.traits().transactionTimeout() != null;
    }

    /** Whether the running call may have records of a partition that matches. */
    public boolean isWorkingOn(Predicate<TopicPartition> partitions) {
        Batch<?, ?> current = batch;
        if (current == null) {
            // A container that has kept records for itself works on them between empty polls.
            return true;
        }
        if (dispatch == Dispatch.CUT) {
            InHand record = current.inHand(false);
            return partitions.test(new TopicPartition(record.topic(), record.partition()));
        }
        return current.partitions().stream().anyMatch(partitions);
    }

    public void givenUp(Collection<TopicPartition> partitions) {
        ledger.givenUp(partitions);
        progress.givenUp(partitions);
    }

    public void assignedByHand(Set<TopicPartition> partitions) {
        givenUp(membership.report(ticker.nanos()).assignment().stream()
                .filter(it -> !partitions.contains(it))
                .toList());
        membership.assignedByHand(partitions);
    }

    public void left(boolean closed, @Nullable Long uncommitted) {
        long now = ticker.nanos();
        batch = null;
        workload.polled(false, 0);
        givenUp(membership.report(now).assignment());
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

    public boolean isClosed() {
        return closedAt != null;
    }

    public boolean hasBeenClosedFor(Duration time) {
        Long closed = closedAt;
        return closed != null && ticker.nanos() - closed >= time.toNanos();
    }

    /** The watchdog's thread takes its turn. */
    public void tick() {
        long now = ticker.nanos();
        if (!isClosed()) {
            membership.tick(now);
            pace.tick(now);
            progress.excuse(owner::isPauseRequested, now);
        }
        warnings.update(readings.snapshot(now), readings, now, outbox);
        announce();
    }

    public void announce() {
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
