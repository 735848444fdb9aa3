package io.github.kafkawatchdog.internal.workers.schedule;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.kafka.common.TopicPartition;

/**
 * The records whose calls have returned without an acknowledgment. Part of the {@link Scheduler}, and under its lock.
 *
 * <p>An acknowledgment covers its own worker's earlier records of the partition, and never another worker's: each thread
 * may be collecting records of its own.
 */
public final class Acknowledgments<K, V> {

    /** With so many unacknowledged, no new record is begun for as long as acknowledgments keep coming. */
    static final int MOST = 20_000;

    /** After so long with none, the listener may be waiting for more records, or may never acknowledge any. */
    private static final long PATIENCE = Duration.ofSeconds(5).toNanos();

    private final Scheduler<K, V> scheduler;
    private final boolean cumulative;
    private final PausedJobs<K, V> jobs;
    private final int most;
    private int open;
    private boolean any;
    private long lastAt;

    Acknowledgments(Scheduler<K, V> scheduler, WorkerPlan plan, long now) {
        this.scheduler = scheduler;
        this.jobs = new PausedJobs<>(scheduler.buffer, plan, now);
        this.cumulative = plan.listener().acks() != WorkerPlan.Acks.INDIVIDUAL;
        this.most = cumulative ? MOST : plan.client().maxPollRecords();
        this.any = plan.listener().acks() == WorkerPlan.Acks.AUTOMATIC;
        this.lastAt = now;
    }

    /** A listener that has acknowledged nothing may mean never to commit, so that each start reads all again. */
    public boolean allowCommits() {
        return any;
    }

    int open() {
        return open;
    }

    boolean areFull(long now) {
        return open >= most && (!cumulative || now - lastAt < PATIENCE);
    }

    public boolean areOpenIn(Collection<PartitionQueue<K, V>> partitions) {
        return open > 0
                && scheduler.workers.stream()
                        .anyMatch(worker -> partitions.stream().anyMatch(worker.unacknowledged::containsKey));
    }

    /** The offset after the highest that this worker has left unacknowledged, in each partition. */
    public Map<TopicPartition, Long> endsOf(Worker<K, V> worker) {
        Map<TopicPartition, Long> ends = new HashMap<>();
        worker.unacknowledged.forEach((partition, own) ->
                own.forEach(task -> ends.merge(partition.id, Math.max(task.offset, task.standsFor) + 1, Math::max)));
        return ends;
    }

    void tick(long now) {
        jobs.tick(now);
    }

    void leaveOpen(Worker<K, V> worker, Task<K, V> task, long handedOutAt, long now) {
        PartitionQueue<K, V> partition = task.partition();
        Deque<Task<K, V>> own = worker.unacknowledged.computeIfAbsent(partition, it -> new ArrayDeque<>());
        if (open >= most && !areFull(now)) {
            forgetLast(own);
        }
        own.add(task);
        task.open = true;
        task.queue().leaveOpen(task);
        open++;
        if (cumulative) {
            partition.awaitsAckFrom = worker;
        }
        if (cumulative && !scheduler.plan.isOneThread()) {
            jobs.returned(task, handedOutAt, now);
        }
    }

    /** Lets the record before the last stand for both. Only a later record's acknowledgment then finishes it. */
    private void forgetLast(Deque<Task<K, V>> own) {
        Task<K, V> last = own.pollLast();
        Task<K, V> before = own.peekLast();
        if (last == null) {
            return;
        }
        if (before == null || before.offset > last.offset || last.queue().hasLaterThan(last)) {
            own.add(last);
            return;
        }
        before.standsFor = Math.max(before.standsFor, Math.max(last.offset, last.standsFor));
        last.partition().forget(last);
        open--;
    }

    /**
     * Takes an acknowledgment of the hand-out's records before this index, from any thread and at any time.
     *
     * @param atOnce whether they finish even if their call goes on to fail
     */
    public void acknowledge(Worker<K, V> worker, HandOut<K, V> handOut, int before, boolean atOnce, long now) {
        any = true;
        lastAt = now;
        boolean running = worker.handOut == handOut;
        if (running && atOnce) {
            scheduler.reclaim(worker, handOut);
        }
        for (Task<K, V> task : handOut.tasks.subList(Math.min(before, handOut.callStart()), before)) {
            if (running && atOnce && !task.stale) {
                finishCovering(worker, task);
            } else if (running) {
                task.acknowledged = true;
            } else if (task.open && !task.stale && task.standsFor < 0) {
                jobs.acknowledged(task, scheduler.workers, now);
                finishOpen(worker, task);
            }
        }
        handOut.partition.scheduleWhatFits();
    }

    /** Finishes a record that its worker still has, with those that it covers. */
    void finishCovering(Worker<K, V> worker, Task<K, V> task) {
        if (cumulative && !worker.unacknowledged.isEmpty() && !task.stale) {
            finishIf(worker, task.partition(), earlier -> true);
        }
        scheduler.finish(task);
    }

    private void finishOpen(Worker<K, V> worker, Task<K, V> task) {
        Deque<Task<K, V>> own = worker.unacknowledged.get(task.partition());
        if (own == null || !own.contains(task)) {
            // A later attempt has left it open on another worker, and only that attempt's acknowledgment counts.
            return;
        }
        while (cumulative && own.getFirst() != task) {
            scheduler.finish(own.removeFirst());
            open--;
        }
        own.remove(task);
        scheduler.finish(task);
        open--;
        tidy(worker, task.partition());
    }

    /** Takes a commit that the application makes with offsets of its own. It covers the worker's records below them. */
    public void committed(Worker<K, V> worker, PartitionQueue<K, V> partition, long offset, long now) {
        any = true;
        lastAt = now;
        finishIf(worker, partition, task -> Math.max(task.offset, task.standsFor) < offset);
        partition.scheduleWhatFits();
    }

    private void finishIf(Worker<K, V> worker, PartitionQueue<K, V> partition, Predicate<Task<K, V>> covered) {
        removeIf(worker, partition, task -> {
            boolean finishes = covered.test(task);
            if (finishes) {
                scheduler.finish(task);
            }
            return finishes;
        });
    }

    void dropFrom(Worker<K, V> worker, PartitionQueue<K, V> partition, long offset) {
        removeIf(worker, partition, task -> {
            task.stale |= task.offset >= offset;
            return task.stale;
        });
    }

    private void removeIf(Worker<K, V> worker, PartitionQueue<K, V> partition, Predicate<Task<K, V>> unwanted) {
        Deque<Task<K, V>> own = worker.unacknowledged.get(partition);
        if (own != null) {
            open -= own.size();
            own.removeIf(unwanted);
            open += own.size();
            tidy(worker, partition);
        }
    }

    private void tidy(Worker<K, V> worker, PartitionQueue<K, V> partition) {
        if (Objects.requireNonNull(worker.unacknowledged.get(partition)).isEmpty()) {
            worker.unacknowledged.remove(partition);
            partition.awaitsAckFrom = partition.awaitsAckFrom == worker ? null : partition.awaitsAckFrom;
        }
    }
}
