package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.schedule.Scheduler;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.jspecify.annotations.Nullable;

/** How the pump waits for workers and for the group, when a rebalance, a pause or the stop keeps it from its rounds. */
final class PumpWaits<K, V> {

    private static final long STEP = Duration.ofMillis(100).toNanos();

    private static final Duration LOOK_UP_TIMEOUT = Duration.ofMillis(500);

    private static final OffsetAndMetadata NEVER_SENT = new OffsetAndMetadata(Long.MAX_VALUE);

    private final Pump<K, V> pump;
    private final SharedScheduler<K, V> shared;
    private final PumpHost<K, V> host;
    private final WorkerPlan plan;
    private final Ticker ticker;

    /** Once the container is stopping, all waits for workers together end by this time. */
    private @Nullable Long stopBy;

    PumpWaits(Pump<K, V> pump, SharedScheduler<K, V> shared, PumpHost<K, V> host, WorkerPlan plan, Ticker ticker) {
        this.pump = pump;
        this.shared = shared;
        this.host = host;
        this.plan = plan;
        this.ticker = ticker;
    }

    /**
     * Waits until the condition holds, and returns false at the deadline. Meanwhile it serves the workers, since the one that
     * is waited for may be waiting for the pump, and commits what finishes.
     */
    boolean until(Predicate<Scheduler<K, V>> condition, long deadline, Runnable meanwhile) {
        boolean wasWaiting = shared.pump.setWaiting(true);
        try {
            while (!shared.read(condition::test)) {
                long now = ticker.nanos();
                if (stopBy == null && (shared.isStopped() || !host.isRunning())) {
                    stopBy = now + plan.waits().stop().toNanos();
                }
                long left = stopBy != null ? Math.min(deadline - now, stopBy - now) : deadline - now;
                if (left <= 0) {
                    return false;
                }
                pump.serveWorkers();
                if (pump.commits.isDue()) {
                    leaveOutDeletedTopics();
                    pump.commits.commitIfDue();
                }
                if (pump.commits.isInFlight()) {
                    pump.commits.awaitAnswer();
                }
                meanwhile.run();
                shared.pump.await(() -> shared.read(condition::test), now + Math.min(left, STEP));
            }
            return true;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        } finally {
            shared.pump.setWaiting(wasWaiting);
        }
    }

    /**
     * Commits and waits. A failure costs repeats at worst, so it is logged, and the rebalance or stop goes on.
     *
     * @return whether the commit met a rebalance, and must be tried again when that is over
     */
    boolean commit() {
        shared.update(scheduler -> scheduler.seeks.makeRequested());
        leaveOutDeletedTopics();
        Exception failure = pump.commits.commitNow(plan.waits().commit());
        boolean metRebalance = failure instanceof RebalanceInProgressException;
        if (failure != null && !metRebalance) {
            WatchdogLog.warn(host.name(), "A commit of the workers' failed, so records may be repeated: " + failure);
        }
        return metRebalance;
    }

    /**
     * A topic's deletion revokes its partitions, and deletes the group's offsets. If it has been made again meanwhile, the
     * broker would take the old offset for the new topic, whose first records would then be skipped.
     */
    private void leaveOutDeletedTopics() {
        Set<TopicPartition> leaving = shared.read(scheduler -> scheduler.buffer.partitions().stream()
                .filter(it -> it.leaving
                        && it.offsets.hasChanged()
                        && pump.assignment.inGroup.contains(it.id)
                        && pump.assignment.mayCommit(it.id))
                .map(it -> it.id)
                .collect(Collectors.toSet()));
        if (leaving.isEmpty()) {
            return;
        }
        try {
            Map<TopicPartition, OffsetAndMetadata> commits =
                    pump.client.callIgnoringWakeups(it -> it.committed(leaving, LOOK_UP_TIMEOUT));
            pump.assignment.topicUnknown(leaving.stream()
                    .filter(id -> commits.get(id) == null)
                    .collect(Collectors.toMap(id -> id, id -> NEVER_SENT)));
        } catch (KafkaException unknown) {
            // The commit goes ahead, and reports the failure if that lasts.
        }
    }

    void warnOfCallsLeft(String occasion, Duration waited, Collection<TopicPartition> partitions) {
        List<String> records = shared.snapshot().calls().stream()
                .filter(call -> partitions.contains(call.partition()))
                .map(call -> call.partition() + "@" + call.offset())
                .toList();
        if (!records.isEmpty()) {
            WatchdogLog.warn(
                    host.name(),
                    "Calls still running after %s waited %s: %d, the oldest on %s. The next owner will repeat their records."
                            .formatted(occasion, Formats.time(waited), records.size(), records.get(0)));
        }
    }
}
