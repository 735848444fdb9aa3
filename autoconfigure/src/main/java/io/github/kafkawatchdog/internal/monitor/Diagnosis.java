package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Phase;
import java.util.Queue;

/** Puts one consumer's measurements into words. */
public interface Diagnosis {

    /** Must not block: it is asked under the membership's lock. */
    String advice(Cause cause, Phase phase);

    /** Adds a warning or a recovery for each problem that has begun or ended. */
    void update(ConsumerSnapshot snapshot, Readings readings, long now, Queue<WatchdogEvent> outbox);

    /** The consumer starts, or goes on under another plan. */
    void follow(Plan plan);

    /** A batch has ended, on the consumer's thread. Takes the nanoseconds that a call costs however small it is. */
    void batchEnded(Workload workload, long fixedCost);
}
