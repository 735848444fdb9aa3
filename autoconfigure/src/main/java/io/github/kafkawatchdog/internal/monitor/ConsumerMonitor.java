package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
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
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Collection;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * All that is known about one consumer. Its thread writes here through {@link #observer}; the watchdog's thread, health
 * and meters read, and never call the client.
 */
public final class ConsumerMonitor {

    /** How long a departure waits for its container to say why it stopped: closing a client can take far longer. */
    private static final Duration WAIT_FOR_REASON = Duration.ofSeconds(3);

    /** Where a monitor's events go. */
    public interface Registry {

        void announce(WatchdogEvent event);

        void retire(ConsumerMonitor monitor);
    }

    final Ticker ticker;
    final PollGapMonitor pace;
    final Membership membership;
    final CommitCounter commits = new CommitCounter();
    final Workload workload = new Workload();
    final LagMonitor lag;

    final OffsetResets resets;
    final MissingTopics topics = new MissingTopics();
    final HangDetector hangs;
    final @Nullable TransactionTimer transactions;
    final Progress progress;
    final @Nullable RecordOutcomes outcomes;
    final Diagnosis diagnosis;

    /** The batch that is out. */
    volatile @Nullable DeliveredRecords batch;

    volatile @Nullable Death death;

    volatile Choices choices = Choices.NONE;

    private final ConsumerId id;
    private final Owner owner;
    private final Registry registry;
    private final Readings readings;
    private final ConsumerObserver observer;

    /** Emptied by whoever fills it, right after. */
    private final Queue<WatchdogEvent> outbox = new ConcurrentLinkedQueue<>();

    private final AtomicReference<@Nullable Departure> unexplained = new AtomicReference<>();

    private volatile Plan plan;
    private volatile @Nullable ConsumerView view;
    private volatile @Nullable WorkMonitor work;
    private volatile ConsumerMetricsRecorder recorder = ConsumerMetricsRecorder.NONE;
    private volatile @Nullable Long closedAt;
    private volatile boolean stopping;
    private volatile long leftAt;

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
        this.lag = new LagMonitor(this, plan.settings(), metrics, now);

        this.resets = new OffsetResets(metrics, plan.settings().window(), now);
        this.hangs = new HangDetector(plan.client().interval());
        Duration transaction = plan.traits().transactionTimeout();
        this.transactions = transaction != null ? new TransactionTimer(transaction, pace.warnShare()) : null;
        this.progress = new Progress(plan.settings().window().dividedBy(2));
        this.outcomes = !plan.hasWorkers() && owner.reportsFailedCalls() ? new RecordOutcomes(this, owner) : null;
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
                return diagnosis.advice(cause, phase, readings.group(true, ticker.nanos()), progress.refusal());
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

    /** Null under workers, which count their own, and if the owner does not report failed calls. */
    public @Nullable RecordOutcomes outcomes() {
        return outcomes;
    }

    /** Call it before the consumer's first poll, and before anything reads this monitor. */
    public void start(ConsumerView consumer) {
        view = consumer;
        work = WorkMonitor.of(this, consumer);
        diagnosis.follow(plan);
    }

    ConsumerView view() {
        return Objects.requireNonNull(view, "the monitor has not been started");
    }

    WorkMonitor work() {
        return Objects.requireNonNull(work, "the monitor has not been started");
    }

    /** The consumer has been told of these choices. */
    public void follow(Choices next) {
        choices = next;
    }

    void follow(Plan next) {
        plan = next;
        diagnosis.follow(next);
    }

    /** The container is about to close this consumer, and will then say why. Its departure waits for that. */
    public void containerIsStopping() {
        stopping = true;
    }

    /** The container has stopped this consumer on an error. It stays listed, as dead, until it is retired. */
    public void died(Death reported) {
        death = readings.refine(reported);
    }

    /** The stop was asked for after all. */
    public void stoppedOnRequest() {
        death = null;
    }

    /** Records the departure of a consumer that its container closed, now that the reason is known. */
    public void stopExplained() {
        stopping = false;
        Departure closed = unexplained.getAndSet(null);
        if (closed != null) {
            Death reason = death;
            outbox.add(reason != null ? diagnosis.explain(closed, reason) : closed);
            announce();
        }
    }

    /** The pause of these partitions is the sleep that the listener asked for with {@code nack}. */
    public void pausedForNack(Collection<TopicPartition> partitions) {
        progress.pausedForNack(partitions);
    }

    /** Whether the consumer's own thread has last sought back to this record. */
    public boolean isRetrying(TopicPartition partition, long offset) {
        return progress.isRetrying(partition, offset);
    }

    boolean isPauseWanted(TopicPartition partition) {
        return progress.isPausedForNack(partition) || owner.isPauseRequested(partition);
    }

    void forget(Collection<TopicPartition> partitions) {
        progress.forget(partitions);
        resets.forget(partitions);
        if (outcomes != null) {
            outcomes.forget(partitions);
        }
    }

    public boolean isDead() {
        return death != null;
    }

    public void countWith(ConsumerMetricsRecorder meters) {
        recorder = meters;
    }

    /** The consumer is retired. A departure that still waits for its reason is counted first. */
    public void closeMeters() {
        stopExplained();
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
        return plan.commitsBypassProxy() ? null : work().uncommitted();
    }

    void left(boolean closed, @Nullable Long uncommitted) {
        long now = ticker.nanos();
        batch = null;
        workload.polled(false, 0);
        forget(membership.lastAssignment());
        Departure departure = membership.left(uncommitted, now);
        if (departure != null) {
            leftAt = now;
            unexplained.set(departure);
        }
        if (!stopping) {
            stopExplained();
        }
        announce();
        if (closed) {
            closedAt = now;
            // A container says next whether it stopped on an error.
            if (!plan.traits().container()) {
                registry.retire(this);
            }
        }
    }

    /** Whether it is out of its group, is leaving it, or has yet to learn that it is out. */
    boolean mayBeOut(long now) {
        return owner.isStopping() || membership.mayBeOut(now);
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
        if (isClosed() || readings.death(now) != null) {
            work().stopped();
        } else {
            work().refresh(now);
        }
        if (!isClosed()) {
            membership.tick(now);
            lag.tick(now);
            pace.tick(now);
            progress.excuse(this::isPauseWanted, now);
            hangs.tick(pace.slowCall(now), now);
            if (transactions != null) {
                transactions.tick(readings.inHand(), pace.thread(), pace.elapsed(now), now);
            }
        }
        if (unexplained.get() != null && now - leftAt >= WAIT_FOR_REASON.toNanos()) {
            stopExplained();
        }
        diagnosis.update(readings.snapshot(now), readings, outbox);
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
