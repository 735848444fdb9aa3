package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What the consumer's own thread does in place of calling the listener: it fetches into the scheduler, commits what has
 * finished, and sees workers through rebalances, pauses and the stop.
 *
 * <p>It has no thread of its own. Each of the container's polls is one round, and returns no records, so the container goes
 * on obeying its stop, pause and seek requests between rounds. All fields are that thread's.
 */
final class Pump<K, V> {

    /** The longest poll while any work is unfinished or uncommitted. */
    private static final Duration ROUND = Duration.ofMillis(100);

    /** For acknowledgments from other threads, which a worker's container passes on at its next poll. */
    private static final Duration ACKNOWLEDGMENT_WAIT = Duration.ofMillis(300);

    /** Retry topics pause a partition for every back-off, and the others must not wait long for that. */
    private static final Duration PARTITION_PAUSE_WAIT = Duration.ofMillis(500);

    private static final Duration COMMIT_PERIOD_IN_A_WAIT = Duration.ofSeconds(1);

    final PumpClient<K, V> client;
    final Assignment<K, V> assignment;
    final PumpCommits<K, V> commits;

    private final WorkerPlan plan;
    private final SharedScheduler<K, V> shared;
    private final PumpRequests requests;
    private final WorkersHost host;
    private final Ticker ticker;

    private long reclaimedAt;
    private boolean lastPollThrew;
    private boolean stopped;
    private long polledAt;
    private @Nullable Long stopBy;

    Pump(
            WorkerPlan plan,
            PumpClient<K, V> client,
            SharedScheduler<K, V> shared,
            PumpRequests requests,
            WorkersHost host,
            Ticker ticker) {
        this.plan = plan;
        this.client = client;
        this.shared = shared;
        this.requests = requests;
        this.host = host;
        this.ticker = ticker;
        this.assignment = new Assignment<>(client, shared);
        this.commits = new PumpCommits<>(client, shared, host, ticker);
        this.reclaimedAt = ticker.nanos();
        this.polledAt = reclaimedAt;
    }

    void round(Duration timeout) {
        lastPollThrew = false;
        client.throwIfWoken();
        serveWorkers();
        assignment.readCommits();
        commits.commitIfDue();
        assignment.adjustFetching();
        ConsumerRecords<K, V> records;
        try {
            records = client.poll(hasWork() && ROUND.compareTo(timeout) < 0 ? ROUND : timeout);
        } catch (KafkaException e) {
            lastPollThrew = true;
            throw e;
        }
        allowWork();
        records.partitions().forEach(id -> add(id, records.records(id)));
        if (records.isEmpty() && plan.commitsPastMarkers()) {
            assignment.advancePastMarkers();
        }
        host.polled();
    }

    /**
     * Whether the container is now handling an exception from the client. A seek that it makes, as past a record that cannot
     * be deserialized, is from the client's position: all that was fetched before is still due.
     */
    boolean lastPollThrew() {
        return lastPollThrew;
    }

    /**
     * Workers could go on through the buffer long after the member has been dropped, and overlap with the new owner. So they
     * stop where the interval would run out, or once the group has been out of reach for half the session.
     */
    private void allowWork() {
        long now = ticker.nanos();
        polledAt = now;
        long unanswered = commits.unansweredFor(now);
        long allowed = unanswered < plan.client().session().toNanos() / 2
                ? plan.client().interval().toNanos()
                : -1;
        shared.update(scheduler -> scheduler.runUntil(now + allowed));
    }

    private void serveWorkers() {
        shared.clearCall();
        requests.runWaiting();
        long now = ticker.nanos();
        if (now - reclaimedAt >= ROUND.toNanos() / 4) {
            reclaimedAt = now;
            shared.update(scheduler -> scheduler.reclaimOverdue(now));
        }
    }

    private boolean hasWork() {
        return commits.isInFlight()
                || assignment.hasUnreadCommits()
                || shared.read(scheduler -> scheduler.buffer.partitions().stream()
                        .anyMatch(it -> it.unfinished() > 0 || it.offsets.hasChanged()));
    }

    /** Keys are read outside the lock, since that can run the application's code. */
    private void add(TopicPartition id, List<ConsumerRecord<K, V>> records) {
        List<Task<K, V>> tasks = new ArrayList<>(records.size());
        for (ConsumerRecord<K, V> record : records) {
            tasks.add(new Task<>(record, plan.order()));
        }
        shared.update(scheduler -> {
            PartitionQueue<K, V> partition = scheduler.buffer.partition(id);
            if (partition != null && !tasks.isEmpty()) {
                scheduler.add(partition, tasks);
            }
        });
    }

    /** Runs the container's callback first, since it may seek or commit. */
    void assigned(Collection<TopicPartition> partitions, Runnable callback) {
        assignment.add(partitions);
        try {
            callback.run();
            assignment.readCommits();
        } finally {
            assignment.adjustFetching();
        }
        // The poll that this runs in was begun for other work, and may wait long.
        if (assignment.hasUnreadCommits() || hasWork()) {
            client.direct().wakeup();
        }
    }

    /** Waits for the calls in flight and commits, and only then runs the callback. */
    void revoked(Collection<TopicPartition> partitions, Runnable callback) {
        try {
            Set<PartitionQueue<K, V>> leaving = withdraw(partitions);
            // From the last poll, since the group's clock has been running through any wait for a pause.
            if (!stopped
                    && !await(
                            () -> shared.noHandOutOf(leaving),
                            polledAt + plan.revokeWait().toNanos())) {
                warnOfCallsLeft("a rebalance", plan.revokeWait(), partitions);
            }
            commits.commitNow();
            callback.run();
            // The callback may have acknowledged records that the listener was collecting.
            await(() -> shared.allAcknowledged(leaving), after(ACKNOWLEDGMENT_WAIT));
            commits.commitNow();
        } finally {
            assignment.remove(partitions);
        }
    }

    /** Others may own the partitions already, so nothing is waited for or committed. */
    void lost(Collection<TopicPartition> partitions, Runnable callback) {
        withdraw(partitions);
        try {
            callback.run();
        } finally {
            assignment.remove(partitions);
        }
    }

    private Set<PartitionQueue<K, V>> withdraw(Collection<TopicPartition> partitions) {
        Set<PartitionQueue<K, V>> leaving = shared.read(scheduler -> Assignment.queues(scheduler, partitions));
        shared.update(scheduler -> leaving.forEach(partition -> {
            partition.leaving = true;
            scheduler.reclaim(partition);
        }));
        return leaving;
    }

    /** The container reports itself paused when this returns, which has always meant that no call is running. */
    void pause(Collection<TopicPartition> partitions) {
        assignment.pause(partitions);
        Set<PartitionQueue<K, V>> paused = shared.read(scheduler -> Assignment.queues(scheduler, partitions));
        boolean all = host.isPauseRequested();
        await(
                () -> shared.noCallRunsOn(paused) || (all && !host.isPauseRequested()),
                after(all ? plan.stopWait() : PARTITION_PAUSE_WAIT));
    }

    /** Ends the workers and commits their work. Only the first call does anything. */
    void stop() {
        if (stopped) {
            return;
        }
        stopped = true;
        shared.stop();
        try {
            if (!await(shared::allClosed, after(plan.stopWait()))) {
                warnOfCallsLeft("the stop", plan.stopWait(), assignment.assigned);
            }
            commits.commitNow();
        } finally {
            requests.close();
            host.stopped();
        }
    }

    /**
     * Meanwhile makes the workers' calls, since the one that is waited for may be waiting for the pump, and commits what
     * finishes. Once the container is stopping, all waits together end within the stop's.
     */
    private boolean await(BooleanSupplier condition, long deadline) {
        long committedAt = ticker.nanos();
        try {
            while (true) {
                serveWorkers();
                long now = ticker.nanos();
                if (stopBy == null && (stopped || !host.isRunning())) {
                    stopBy = now + plan.stopWait().toNanos();
                }
                long left = stopBy != null ? Math.min(deadline - now, stopBy - now) : deadline - now;
                boolean met = shared.pumpAwaits(condition, now + Math.min(left, ROUND.toNanos()));
                if (met || left <= 0) {
                    return met;
                }
                if (now - committedAt >= COMMIT_PERIOD_IN_A_WAIT.toNanos()) {
                    commits.commitNow();
                    committedAt = ticker.nanos();
                }
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            return false;
        }
    }

    private long after(Duration wait) {
        return ticker.nanos() + wait.toNanos();
    }

    private void warnOfCallsLeft(String occasion, Duration waited, Collection<TopicPartition> partitions) {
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
