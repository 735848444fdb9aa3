package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.Phase;
import java.util.List;
import java.util.Queue;
import org.jspecify.annotations.Nullable;

/** Puts one consumer's measurements into words. */
public interface Diagnosis {

    /** Returns what is wrong, the worst first. */
    List<Finding> findings(ConsumerSnapshot snapshot);

    /** Must not block: it is asked under the membership's lock. */
    String advice(Cause cause, Phase phase, ConsumerSnapshot.Group group, Progress.@Nullable Stall refusal);

    /** Returns the departure of a consumer that closed because of this death, which is not a graceful one. */
    Departure explain(Departure closed, Death death);

    /** Adds a warning or a recovery for each problem that has begun or ended. */
    void update(ConsumerSnapshot snapshot, Readings readings, Queue<WatchdogEvent> outbox);

    /** The consumer starts, or goes on under another plan. */
    void follow(Plan plan);

    /**
     * A batch has ended, on the consumer's thread. Times are in nanoseconds.
     *
     * @param fixedCost what a call costs however small it is
     * @param lastOfItsPoll whether no record of its client poll is left
     */
    void batchEnded(int records, long work, long fixedCost, boolean lastOfItsPoll);

    void topicMissing(String topic);
}
