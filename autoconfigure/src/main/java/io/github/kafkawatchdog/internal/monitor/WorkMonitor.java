package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import java.util.Collection;
import java.util.Set;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Measures the listener's work, which is done by the consumer's own thread or by its workers. The rest of monitoring
 * does not ask which. Any thread may call a method unless it says otherwise; times are in nanoseconds.
 */
interface WorkMonitor {

    static WorkMonitor of(ConsumerMonitor monitor, ConsumerView consumer) {
        WorkersView workers = consumer.workers();
        return workers != null ? new WorkersMonitor(monitor, workers) : new OneThreadMonitor(monitor, consumer);
    }

    /** On the polling thread: the records of its last poll took so long. */
    default void batchEnded(DeliveredRecords batch, long work, boolean lastOfItsPoll) {}

    /** On the polling thread: the first seek since its last poll. */
    default void sought(TopicPartition partition, long offset, long now) {}

    /** On the polling thread: it has paused these partitions. */
    default void paused(Collection<TopicPartition> partitions, long now) {}

    /** Brings the readings up to date. Called at each tick, and before a figure must be exact. */
    void refresh(long now);

    /** The consumer has closed or died, so it has nothing in hand. */
    default void stopped() {}

    /** Whether any partition may be paused on purpose. */
    boolean hasPauses();

    /** On the polling thread: the partitions that are paused on purpose. */
    Set<TopicPartition> pausedOnPurpose(ClientQueries client);

    /** Records of these partitions that the polling thread has taken, and that are not finished. */
    default long unfinishedBehindPosition(Set<TopicPartition> partitions) {
        return 0;
    }

    /** Records that are fetched and not finished. */
    long unfinished();

    /** Whether the listener has work to do, though the consumer waits in a poll. */
    boolean isBusyWhilePolling();

    /** The age of the oldest unfinished record that is fetched, or null while a pause hides whether there is one. */
    @Nullable
    Long oldestAge(long now);

    /** How long a fetched record is known to have waited for its call, on partitions that are not paused. */
    long longestWait(long now);

    long recordCost();

    long uncommitted();

    long finishedAheadOfCommit();

    /** Null if failed calls are not seen. */
    ConsumerReport.@Nullable Outcomes outcomes();

    /** The limit of the call in progress. */
    long limit(long now);

    /** The longest call that no gap between polls shows, over its limit. */
    default double callRatio(long now) {
        return 0;
    }

    /** That call, if it has reached {@code warn-at}. */
    default @Nullable SlowCall slowCall(long now) {
        return null;
    }

    Phase phase(long now);

    /** The record of the longest call. */
    @Nullable
    InHand inHand();

    /** The record that keeps the polling thread from its next poll. */
    @Nullable
    InHand inPollingThreadsHand();

    ConsumerReport.Calls calls(long now);

    Progress.@Nullable Stall stall(long now);

    /** What only workers have, or null without them. */
    default @Nullable WorkersState workers() {
        return null;
    }
}
