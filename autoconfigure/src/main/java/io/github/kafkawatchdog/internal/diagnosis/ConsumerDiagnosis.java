package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.Death;
import io.github.kafkawatchdog.internal.monitor.Diagnosis;
import io.github.kafkawatchdog.internal.monitor.Progress;
import io.github.kafkawatchdog.internal.monitor.Readings;
import io.github.kafkawatchdog.internal.monitor.SlowCall;
import io.github.kafkawatchdog.internal.monitor.WorkersState;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** The findings, warnings, advice and remarks for one consumer. */
public final class ConsumerDiagnosis implements Diagnosis {

    /** The fixed cost of a slice takes a few calls to learn. */
    private static final int SLICES_TO_LEARN = 4;

    /** A rebalance that waits this long for a call, or a quarter of the interval, is worth a warning. */
    private static final Duration LONG_REBALANCE_WAIT = Duration.ofSeconds(5);

    private final ConsumerId id;
    private final WarningTracker warnings;
    private final PollSizeCheck pollSize;
    private volatile Plan plan;

    // For the consumer's thread.
    private boolean pollSizeRemarked;
    private long batches;

    // For the watchdog's thread.
    private boolean costRemarked;
    private boolean transactionRemarked;
    private @Nullable Long rebalanceRemarked;

    public ConsumerDiagnosis(ConsumerId id, Plan plan) {
        this.id = id;
        this.plan = plan;
        this.warnings = new WarningTracker(id);
        this.pollSize = new PollSizeCheck(plan.client().interval());
    }

    @Override
    public List<Finding> findings(ConsumerSnapshot snapshot) {
        return new Findings(id.listener(), plan).of(snapshot);
    }

    @Override
    public String advice(Cause cause, Phase phase, ConsumerSnapshot.Group group, Progress.@Nullable Stall refusal) {
        return new Advice(plan).on(cause, phase, group, refusal);
    }

    @Override
    public Departure explain(Departure closed, Death death) {
        Deaths deaths = new Deaths(plan);
        return new Departure(
                id,
                closed.at(),
                Cause.UNKNOWN,
                "the consumer closed on an error: " + deaths.reason(death),
                deaths.advice(death),
                closed.timeOutOfGroup(),
                closed.partitions(),
                closed.uncommitted());
    }

    @Override
    public void update(ConsumerSnapshot snapshot, Readings readings, Queue<WatchdogEvent> outbox) {
        warnings.update(snapshot, new Findings(id.listener(), plan), readings, outbox);
        remarkOnCost(snapshot.flow());
        remarkOnTransaction(snapshot.transaction());
        remarkOnRebalance(snapshot.flow().workers(), snapshot.now());
    }

    /** Once for each rebalance. */
    private void remarkOnRebalance(@Nullable WorkersState workers, long now) {
        Long since = workers != null ? workers.view().rebalanceWaitsSince() : null;
        if (workers == null || since == null || since.equals(rebalanceRemarked)) {
            return;
        }
        long patience =
                Math.min(LONG_REBALANCE_WAIT.toNanos(), plan.client().interval().toNanos() / 4);
        List<WorkersView.Call> calls = workers.holdingUpRebalance();
        if (now - since >= patience && !calls.isEmpty()) {
            rebalanceRemarked = since;
            WatchdogLog.warn(id, new Waiting(id.listener(), plan, now).rebalance(since, calls));
        }
    }

    /** Once for each rise. While the consumer is falling behind, that finding names the rise instead. */
    private void remarkOnCost(ConsumerSnapshot.Flow flow) {
        if (flow.costRise() == null) {
            costRemarked = costRemarked && flow.backlog() != null;
        } else if (!costRemarked && flow.fallingBehind() == null) {
            String remark = new KeepingUp(id.listener(), plan, flow).slowerDrain();
            costRemarked = remark != null;
            if (remark != null) {
                WatchdogLog.warn(id, remark);
            }
        }
    }

    private void remarkOnTransaction(@Nullable SlowCall call) {
        boolean expired = call != null && call.isPastLimit();
        if (call != null && expired && !transactionRemarked) {
            WatchdogLog.warn(
                    id,
                    "The call on %s has outlasted transaction.timeout.ms=%d. If it has sent anything, the broker aborts its transaction and fences the producer, and the call is repeated. Kafka's exception will blame another producer, but this timeout is the cause. %s"
                            .formatted(
                                    call.inHand(),
                                    Duration.ofNanos(call.limit()).toMillis(),
                                    Advice.TRANSACTION));
        }
        transactionRemarked = expired;
    }

    @Override
    public void follow(Plan next) {
        plan = next;
        WatchdogLog.info(id, PlanSummary.of(next));
        if (next.hasWorkers() && next.client().protocol() == ClientSettings.Protocol.EAGER) {
            WatchdogLog.info(id, "A rebalance waits for the workers' calls in flight. " + Waiting.GENTLER_REBALANCES);
        }
    }

    @Override
    public void batchEnded(int records, long work, long fixedCost, boolean lastOfItsPoll) {
        Plan current = plan;
        boolean sliced = current.dispatch() == Dispatch.SLICED;
        if (pollSizeRemarked || (sliced && ++batches <= SLICES_TO_LEARN)) {
            return;
        }
        long fixed = sliced ? fixedCost : 0;
        long cost = pollSize.batchEnded(records, work, fixed, lastOfItsPoll);
        String remark = SettingsCheck.onCost(id.listener(), current, cost, fixed);
        pollSizeRemarked = remark != null;
        if (remark != null && current.dispatch() == Dispatch.OBSERVED) {
            WatchdogLog.warn(id, remark);
        } else if (remark != null) {
            WatchdogLog.info(id, remark);
        }
    }

    @Override
    public void topicMissing(String topic) {
        WatchdogLog.warn(
                id,
                "Topic %s no longer exists, so listener %s could not commit to it and gets no records from it. Create it again, or take it out of the listener's topics."
                        .formatted(topic, id.listener()));
    }
}
