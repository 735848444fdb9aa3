package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Shares the {@link Scheduler} between the pump and the workers, and puts them to sleep when there is nothing to do.
 *
 * <p>{@link #lock} guards the scheduler, all that it reaches, and every field here but the volatile one. No listener and no
 * blocking call of the client runs under it, and no other lock is taken under it.
 *
 * <p>Whoever makes a record ready gives it to a sleeping worker before unlocking, and wakes only that one. A worker
 * therefore never wakes to find nothing, however many there are.
 */
final class SharedScheduler<K, V> {

    /** The longest sleep of a worker whose container has something to look after: a pause, or acknowledgments. */
    private static final long SHORT_SLEEP = Duration.ofMillis(100).toNanos();

    /** A container ends the sleep of a nack only between polls. */
    private static final long NACK_SLEEP = Duration.ofMillis(20).toNanos();

    private final Scheduler<K, V> scheduler;
    private final Lock lock;
    private final Ticker ticker;
    private final List<WorkerThread> threads;

    private final Set<WorkerThread> sleepers = new LinkedHashSet<>();

    /** These are served first, since only their own next acknowledgment covers what they have left open. */
    private final Set<WorkerThread> sleepersWithOpenAcks = new LinkedHashSet<>();

    private final Condition pumpWoken;
    private boolean pumpIsNeeded;
    private boolean pumpWaits;

    /** Ends the client's poll. Null unless the pump is in one. */
    private @Nullable Runnable endPoll;

    private volatile boolean stopped;

    /** A worker's thread. */
    private final class WorkerThread {
        final Worker<K, V> worker;
        final Condition woken = lock.newCondition();

        @Nullable
        Thread javaThread;

        boolean wakeupPending;

        /** It has polled since its hand-out, and so is not in the listener. */
        boolean betweenCalls;

        boolean closed;

        WorkerThread(Worker<K, V> worker) {
            this.worker = worker;
        }
    }

    SharedScheduler(Scheduler<K, V> scheduler, Lock lock, Ticker ticker) {
        this.scheduler = scheduler;
        this.lock = lock;
        this.ticker = ticker;
        this.pumpWoken = lock.newCondition();
        this.threads = scheduler.workers.stream().map(WorkerThread::new).toList();
    }

    /** Runs an action under the lock, and hands out whatever it made ready. */
    void update(Consumer<Scheduler<K, V>> action) {
        lock.lock();
        try {
            action.accept(scheduler);
            feedSleepers();
        } finally {
            lock.unlock();
        }
    }

    /** Runs an action that makes nothing ready under the lock. */
    <T> T read(Function<Scheduler<K, V>, T> action) {
        lock.lock();
        try {
            return action.apply(scheduler);
        } finally {
            lock.unlock();
        }
    }

    /** Settles the worker's last hand-out if it is done with it, and returns the one that it has afterwards. */
    @Nullable
    HandOut<K, V> poll(int number, Pause pause, long timeout) {
        WorkerThread thread = threads.get(number - 1);
        Worker<K, V> worker = thread.worker;
        lock.lock();
        try {
            long now = ticker.nanos();
            thread.javaThread = Thread.currentThread();
            thread.betweenCalls = pause.isBetweenCalls();
            HandOut<K, V> last = worker.handOut;
            if (last != null && pause.ends(last)) {
                scheduler.settle(worker, now);
            } else if (last != null
                    && thread.betweenCalls
                    && last.partition.leaving
                    && !scheduler.plan.acknowledgesLater()) {
                scheduler.abandon(worker, last);
            }
            boolean takes = pause == Pause.NONE && !stopped && !thread.wakeupPending;
            boolean served = takes && scheduler.handOut(worker, now);
            if (last != null) {
                afterSettling(last.partition);
            }
            if (!served) {
                sleep(thread, takes, Math.min(timeout, longestSleep(worker, pause)));
            }
            return worker.handOut;
        } finally {
            lock.unlock();
        }
    }

    private static long longestSleep(Worker<?, ?> worker, Pause pause) {
        if (pause != Pause.NONE) {
            return worker.retries.isEmpty() ? SHORT_SLEEP : NACK_SLEEP;
        }
        return worker.hasRetriesOrOpenAcks() ? SHORT_SLEEP : Long.MAX_VALUE;
    }

    /** A hand-out that arrives together with a wakeup wins, and the wakeup stays pending. */
    private void sleep(WorkerThread thread, boolean takes, long nanos) {
        Set<WorkerThread> queue = thread.worker.unacknowledged.isEmpty() ? sleepers : sleepersWithOpenAcks;
        if (takes) {
            queue.add(thread);
        }
        HandOut<K, V> kept = thread.worker.handOut;
        try {
            for (long left = nanos; left > 0 && thread.worker.handOut == kept && !thread.wakeupPending && !stopped; ) {
                left = thread.woken.awaitNanos(left);
            }
        } catch (InterruptedException e) {
            // No call is running, so there is nothing to interrupt. Workers end when their container does.
        } finally {
            queue.remove(thread);
        }
        if (thread.wakeupPending && thread.worker.handOut == kept) {
            thread.wakeupPending = false;
            throw new WakeupException();
        }
    }

    private void afterSettling(PartitionQueue<K, V> partition) {
        feedSleepers();
        if (scheduler.buffer.isRunningLow(partition)) {
            callPump();
        }
        if (pumpWaits) {
            pumpWoken.signal();
        }
    }

    private void feedSleepers() {
        feed(sleepersWithOpenAcks);
        feed(sleepers);
    }

    private void feed(Set<WorkerThread> queue) {
        if (stopped || queue.isEmpty() || !scheduler.buffer.mayHaveReady()) {
            return;
        }
        long now = ticker.nanos();
        for (Iterator<WorkerThread> waiting = queue.iterator();
                waiting.hasNext() && scheduler.buffer.mayHaveReady(); ) {
            WorkerThread thread = waiting.next();
            if (scheduler.handOut(thread.worker, now)) {
                waiting.remove();
                thread.woken.signal();
            } else if (!thread.worker.hasRetriesOrOpenAcks()) {
                // It could take any record, so there is none for the others either.
                return;
            }
        }
    }

    void wakeup(int number) {
        update(ignored -> {
            WorkerThread thread = threads.get(number - 1);
            thread.wakeupPending = true;
            thread.woken.signal();
        });
    }

    /** A worker that ends stops them all: the record that it may have left unhandled must not be overtaken. */
    void close(int number) {
        update(ignored -> {
            WorkerThread thread = threads.get(number - 1);
            stop();
            scheduler.settle(thread.worker, ticker.nanos());
            thread.closed = true;
            pumpWoken.signal();
        });
    }

    /** Hands out nothing more, for good. */
    void stop() {
        update(ignored -> {
            if (!stopped) {
                stopped = true;
                scheduler.reclaimAll();
                threads.forEach(thread -> thread.woken.signal());
            }
        });
    }

    boolean isStopped() {
        return stopped;
    }

    /** Has the pump look at its work soon, whether it is polling the client or waiting for workers. */
    void callPump() {
        lock.lock();
        try {
            pumpIsNeeded = true;
            pumpWoken.signal();
            if (endPoll != null) {
                endPoll.run();
                endPoll = null;
            }
        } finally {
            lock.unlock();
        }
    }

    /** The pump is about to look at its work, which is all that {@link #callPump} asks of it. */
    void clearCall() {
        update(ignored -> pumpIsNeeded = false);
    }

    /** The pump is about to poll. Returns false if it has been called since it last looked, and so must not wait there. */
    boolean pumpPolls(Runnable wakeup) {
        return read(ignored -> {
            endPoll = pumpIsNeeded ? null : wakeup;
            return !pumpIsNeeded;
        });
    }

    /** The pump's poll has returned, or is running a callback. */
    void pollEnded() {
        update(ignored -> endPoll = null);
    }

    /** Waits until the condition, tested under the lock, holds. Returns false at the deadline or if the pump is called. */
    boolean pumpAwaits(BooleanSupplier condition, long deadline) throws InterruptedException {
        lock.lock();
        try {
            pumpWaits = true;
            for (long left = deadline - ticker.nanos(); left > 0 && !pumpIsNeeded && !condition.getAsBoolean(); ) {
                left = pumpWoken.awaitNanos(left);
            }
            return condition.getAsBoolean();
        } finally {
            pumpWaits = false;
            lock.unlock();
        }
    }

    // Conditions for pumpAwaits.

    boolean allClosed() {
        return threads.stream().allMatch(thread -> thread.closed);
    }

    boolean noCallRunsOn(Set<PartitionQueue<K, V>> partitions) {
        return threads.stream().noneMatch(thread -> !thread.betweenCalls && holdsAny(thread, partitions));
    }

    boolean noHandOutOf(Set<PartitionQueue<K, V>> partitions) {
        return threads.stream().noneMatch(thread -> holdsAny(thread, partitions));
    }

    boolean allAcknowledged(Set<PartitionQueue<K, V>> partitions) {
        return threads.stream()
                .filter(thread -> !thread.closed && !thread.worker.unacknowledged.isEmpty())
                .noneMatch(
                        thread -> partitions.stream().anyMatch(it -> thread.worker.unacknowledged.containsKey(it.id)));
    }

    private boolean holdsAny(WorkerThread thread, Set<PartitionQueue<K, V>> partitions) {
        HandOut<K, V> handOut = thread.worker.handOut;
        return handOut != null && !handOut.abandoned && partitions.contains(handOut.partition);
    }

    /** Takes a commit that is not for the worker's hand-out. */
    void acknowledge(int number, TopicPartition partition, long offset) {
        update(ignored -> {
            scheduler.acknowledge(threads.get(number - 1).worker, partition, offset);
            pumpWoken.signal();
        });
    }

    WorkersView.Snapshot snapshot() {
        return read(
                ignored -> scheduler.snapshot(number -> Objects.requireNonNull(threads.get(number - 1).javaThread)));
    }
}
