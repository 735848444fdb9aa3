package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.WorkersView;
import java.time.Duration;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What is amiss with one consumer at one moment. Each part is null while it is in order. Times are in nanoseconds.
 *
 * @param now the tick at which it was taken
 * @param slow the gap in progress or a worker's call, if it has reached {@code warn-at}
 * @param hang why that call is taken to be hung
 * @param transaction the call in progress, if it is near the end of its transaction's time
 * @param lastGapSlow whether the gap before this one reached {@code warn-at}
 * @param refusal the broker's latest refusal, which explains what else is amiss
 * @param unreachable how long the coordinator has not answered
 */
public record ConsumerSnapshot(
        long now,
        @Nullable SlowCall slow,
        HangDetector.@Nullable Hang hang,
        @Nullable SlowCall transaction,
        boolean lastGapSlow,
        @Nullable SlowP99 p99,
        Flow flow,
        @Nullable Waits waits,
        Progress.@Nullable Stall stall,
        Progress.@Nullable Stall refusal,
        @Nullable Duration unreachable,
        Group group,
        @Nullable Death death) {

    public boolean isHalted() {
        return waits != null && waits.isHalted();
    }

    /** A P99 of the gap that has reached {@code warn-at}. */
    public record SlowP99(long p99, long warnAt, long limit) {}

    /**
     * How the work keeps up with what arrives.
     *
     * @param fallingBehind the trend, while it is an alarm
     * @param backlog the trend, while there is a backlog
     */
    public record Flow(
            Backlog.@Nullable Trend fallingBehind,
            Backlog.@Nullable Trend backlog,
            long oldestWait,
            long recordCost,
            CostChange.@Nullable Rise costRise,
            OffsetResets.@Nullable Skips skips,
            @Nullable WorkersState workers) {}

    /**
     * Why records wait, when it is not for want of speed. At least one of the reasons is there.
     *
     * @param backlog the records that are not finished
     * @param pausedSince the tick at which an operator paused the listener
     * @param delay the wait for a call that has passed {@code max-delay}
     */
    public record Waits(
            long backlog,
            @Nullable Long pausedSince,
            WorkersView.@Nullable Outage outage,
            @Nullable Long delay) {

        /** Whether the listener gets no work done for a known reason, from which lag and delay only follow. */
        public boolean isHalted() {
            return pausedSince != null || outage != null;
        }
    }

    /**
     * Where the consumer stands with its group.
     *
     * @param mayBeOut whether it is out of the group or leaving it, or one of its clocks has run out and it has yet to learn so
     * @param topics those of its last assignment, if the coordinator answers its heartbeats; otherwise empty
     * @param missingTopics those that were found deleted
     */
    public record Group(boolean mayBeOut, Set<String> topics, Set<String> missingTopics) {}
}
