package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.monitor.ConsumerSnapshot;
import io.github.kafkawatchdog.internal.monitor.Diagnosis;
import io.github.kafkawatchdog.internal.monitor.Readings;
import io.github.kafkawatchdog.internal.monitor.Workload;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.ConsumerId;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Phase;
import java.util.Queue;

/** The warnings, advice and remarks for one consumer. */
public final class ConsumerDiagnosis implements Diagnosis {

    private final ConsumerId id;
    private final WarningTracker warnings;
    private volatile Advice advice;
    private boolean costRemarked;
    private int batches;

    public ConsumerDiagnosis(ConsumerId id, Plan plan) {
        this.id = id;
        this.advice = new Advice(plan);
        this.warnings = new WarningTracker(id);
    }

    @Override
    public String advice(Cause cause, Phase phase) {
        return advice.on(cause, phase);
    }

    @Override
    public void update(ConsumerSnapshot snapshot, Readings readings, long now, Queue<WatchdogEvent> outbox) {
        warnings.update(snapshot, readings, advice, now, outbox);
    }

    @Override
    public void follow(Plan plan) {
        advice = new Advice(plan);
        WatchdogLog.info(id, PlanSummary.of(plan));
    }

    @Override
    public void batchEnded(Workload workload, long fixedCost) {
        Plan plan = advice.plan();
        boolean observed = plan.dispatch() == Dispatch.OBSERVED;
        // The first calls warm up, and the fixed cost of a slice takes a few to learn.
        boolean known = ++batches > 4 || observed;
        if (!costRemarked
                && known
                && workload.uncut() >= plan.client().interval().toNanos() / 8) {
            long fixed = plan.dispatch() == Dispatch.SLICED ? fixedCost : 0;
            String remark = SettingsCheck.onCost(plan.client(), workload.netRecordCost(fixed), fixed);
            costRemarked = remark != null;
            if (remark != null && observed) {
                WatchdogLog.warn(id, remark);
            } else if (remark != null) {
                WatchdogLog.info(id, remark + " The watchdog makes up for it by polling in between.");
            }
        }
    }
}
