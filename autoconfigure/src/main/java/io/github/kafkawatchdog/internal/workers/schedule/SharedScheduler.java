package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Shares the {@link Scheduler} between the pump and the workers, and puts workers to sleep when there is nothing to do.
 *
 * <p>{@link #lock} guards the scheduler, all that it reaches, and every field here but the volatile one. No listener and no
 * blocking call of the client runs under it, and no other lock is taken under it.
 *
 * <p>Whoever makes a record ready gives it to a sleeping worker before unlocking, and wakes only that one. If none sleeps,
 * the pump is asked to start one. What only time makes ready is found by the pump, ten times a second; for a rate, which
 * needs better, one sleeper keeps the time.
 */
public final class SharedScheduler<K, V> {

    /** How often a worker that waits for a verdict, a free call or an acknowledgment looks again. */
    private static final long LOOK_AGAIN = Duration.ofMillis(5).toNanos();

    private static final long SHORTEST_SLEEP = Duration.ofMillis(1).toNanos();

    public final PumpSignal pump;

    private final Scheduler<K, V> scheduler;
    private final Lock lock;
    private final Ticker ticker;
    private final Map<Worker<K, V>, Condition> woken = new HashMap<>();

    /** The last to fall asleep is the first to wake, so that few threads do the work of a quiet topic. */
    private final Deque<Worker<K, V>> sleepers = new ArrayDeque<>();

    /** These are served first, since only they can retry their records or cover those that they left unacknowledged. */
    private final Set<Worker<K, V>> sleepersWithOwnWork = new LinkedHashSet<>();

    private @Nullable Worker<K, V> timekeeper;
    private int starting;
    private boolean canStartThreads = true;
    private volatile boolean stopped;

    public SharedScheduler(Scheduler<K, V> scheduler, Lock lock, Ticker ticker) {
        this.scheduler = scheduler;
        this.lock = lock;
        this.ticker = ticker;
        this.pump = new PumpSignal(lock, ticker);
    }

    /** Runs an action under the lock, and hands out whatever it made ready. */
    public void update(java.util.function.Consumer<Scheduler<K, V>> action) {
        lock.lock();
        try {
            action.accept(scheduler);
            feed(null);
        } finally {
            lock.unlock();
        }
    }

    /** Runs an action that makes nothing ready under the lock. */
    public <T> T read(Function<Scheduler<K, V>, T> action) {
        lock.lock();
        try {
            return action.apply(scheduler);
        } finally {
            lock.unlock();
        }
    }

    /** Returns a new worker if there is work for one. The caller starts its thread, or calls {@link #couldNotStart}. */
    public Optional<Worker<K, V>> addWorkerIfWanted() {
        return read(ignored -> {
            if (!wantsWorker(ticker.nanos())) {
                return Optional.empty();
            }
            Worker<K, V> worker = new Worker<>(scheduler.workers.size() + 1);
            scheduler.workers.add(worker);
            woken.put(worker, lock.newCondition());
            starting++;
            return Optional.of(worker);
        });
    }

    private boolean wantsWorker(long now) {
        return canStartThreads && sleepers.isEmpty() && scheduler.handOuts.threadsWanted(now) > starting;
    }

    /** Makes do with the workers that there are. */
    public void couldNotStart(Worker<K, V> worker) {
        update(ignored -> {
            scheduler.workers.remove(worker);
            starting--;
            canStartThreads = false;
        });
    }

    /** Settles the worker's last hand-out, and waits for its next. Returns null at the timeout, and after the stop. */
    public @Nullable HandOut<K, V> poll(Worker<K, V> worker, long timeout) {
        lock.lock();
        try {
            if (worker.thread == null) {
                worker.thread = Thread.currentThread();
                starting--;
            }
            HandOut<K, V> last = worker.handOut;
            scheduler.settle(worker, ticker.nanos());
            feed(worker);
            if (last != null) {
                afterSettling(last.partition);
            }
            if (worker.handOut == null) {
                sleep(worker, timeout);
            }
            return worker.handOut;
        } finally {
            lock.unlock();
        }
    }

    private void afterSettling(PartitionQueue<K, V> partition) {
        boolean starving = partition.fetchPaused && !partition.paused && partition.bytes == 0 && !sleepers.isEmpty();
        if (starving || scheduler.memory.isRunningLow(partition) || partition.clientSeek != PartitionQueue.NOWHERE) {
            pump.call();
        }
    }

    /** The worker is among the sleepers already. */
    private void sleep(Worker<K, V> worker, long timeout) {
        Condition condition = Objects.requireNonNull(woken.get(worker));
        try {
            for (long left = timeout; left > 0 && worker.handOut == null && !stopped; ) {
                long now = ticker.nanos();
                long step = timekeeper == worker
                        ? Math.min(left, Math.max(SHORTEST_SLEEP, scheduler.limit.nextRecordAt(now) - now))
                        : left;
                left -= step - condition.awaitNanos(step);
                if (timekeeper == worker && ticker.nanos() - now >= step) {
                    timekeeper = null;
                    feed(null);
                }
            }
        } catch (InterruptedException e) {
            // No call is running, so there is nothing to interrupt. Workers end when their container does.
        } finally {
            if (worker.handOut == null) {
                sleepers.remove(worker);
                sleepersWithOwnWork.remove(worker);
                timekeeper = timekeeper == worker ? null : timekeeper;
            }
        }
    }

    /** Hands out all that can begin. A worker that has just polled sleeps if there is nothing for it. */
    private void feed(@Nullable Worker<K, V> polling) {
        long now = ticker.nanos();
        HandOuts<K, V> handOuts = scheduler.handOuts;
        if (polling != null && polling.hasOwnWork()) {
            sleepersWithOwnWork.add(polling);
        } else if (polling != null) {
            sleepers.push(polling);
        }
        if (!sleepersWithOwnWork.isEmpty()) {
            for (Iterator<Worker<K, V>> own = sleepersWithOwnWork.iterator();
                    own.hasNext() && handOuts.mayBegin(now); ) {
                Worker<K, V> worker = own.next();
                if (handOuts.handOut(worker, now)) {
                    own.remove();
                    wake(worker, polling);
                }
            }
        }
        while (!sleepers.isEmpty() && handOuts.handOut(sleepers.getFirst(), now)) {
            wake(sleepers.pop(), polling);
        }
        boolean workWaits = handOuts.workWaits(now);
        scheduler.limit.settled(workWaits, now);
        if (wantsWorker(now)) {
            pump.call();
        }
        if (timekeeper == null && scheduler.limit.hasRate() && handOuts.hasRoom(now) && (workWaits || hasRetries())) {
            appointTimekeeper();
        }
        pump.changed();
    }

    private boolean hasRetries() {
        return !scheduler.retries.isEmpty() && scheduler.limit.freeRecords(ticker.nanos()) < 1;
    }

    private void appointTimekeeper() {
        timekeeper =
                sleepers.isEmpty() ? sleepersWithOwnWork.stream().findFirst().orElse(null) : sleepers.getLast();
        if (timekeeper != null) {
            Objects.requireNonNull(woken.get(timekeeper)).signal();
        }
    }

    private void wake(Worker<K, V> worker, @Nullable Worker<K, V> polling) {
        timekeeper = timekeeper == worker ? null : timekeeper;
        if (worker != polling) {
            Objects.requireNonNull(woken.get(worker)).signal();
        }
    }

    /** Ends the worker's call as failed, and waits to hear whether its error handler may have the failure. */
    public boolean mayHandle(Worker<K, V> worker, HandOut<K, V> handOut, Failures.Kind found, String exception) {
        OutagePolicy.Verdict[] verdict = new OutagePolicy.Verdict[1];
        lock.lock();
        try {
            Failures.Kind kind = scheduler.failures.reconsider(handOut, found);
            scheduler.failures.failed(worker, handOut, kind, exception, ticker.nanos());
            await(worker, () -> {
                verdict[0] = scheduler.failures.verdict(handOut, kind, ticker.nanos());
                feed(null);
                return verdict[0] != OutagePolicy.Verdict.WAIT;
            });
            return verdict[0] == OutagePolicy.Verdict.HANDLE;
        } finally {
            lock.unlock();
        }
    }

    /** Waits until an error handler may call the listener again. Returns false if the records must wait elsewhere. */
    public boolean mayCallAgain(Worker<K, V> worker, HandOut<K, V> handOut) {
        lock.lock();
        try {
            scheduler.failures.handlerEnded(handOut, ticker.nanos());
            scheduler.handOuts.resuming++;
            await(worker, () -> {
                long now = ticker.nanos();
                boolean waitsOut = scheduler.outage.isHalted() && scheduler.outage.waitsOut(now);
                return stopped || waitsOut || handOut.shouldStopWaiting() || scheduler.handOuts.resume(handOut, now);
            });
            scheduler.handOuts.resuming--;
            feed(null);
            return handOut.calling;
        } finally {
            lock.unlock();
        }
    }

    /** Waits while it is unknown whether the partition is still this member's. Returns whether it is. */
    public boolean stillOwns(Worker<K, V> worker, HandOut<K, V> handOut) {
        return read(ignored -> {
            await(worker, () -> handOut.abandoned || scheduler.ownsPartitions(ticker.nanos()));
            return !handOut.abandoned;
        });
    }

    /** Call it under the lock. An interrupt is kept for the application's code. */
    private void await(Worker<K, V> worker, BooleanSupplier condition) {
        boolean interrupted = false;
        for (long waited = 0; !condition.getAsBoolean(); ) {
            try {
                long step = Math.min(20 * LOOK_AGAIN, Math.max(LOOK_AGAIN, waited / 10));
                waited += step - Objects.requireNonNull(woken.get(worker)).awaitNanos(step);
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** The worker makes no more calls. That stops them all: a record that it left unhandled must not be overtaken. */
    public void end(Worker<K, V> worker) {
        update(ignored -> {
            stop();
            scheduler.settle(worker, ticker.nanos());
            worker.ended = true;
        });
    }

    /** Hands out nothing more, for good. */
    public void stop() {
        update(ignored -> {
            if (!stopped) {
                stopped = true;
                scheduler.stop();
                woken.values().forEach(Condition::signal);
            }
        });
    }

    public boolean isStopped() {
        return stopped;
    }

    public WorkersView.Snapshot snapshot() {
        return read(ignored -> Snapshots.of(scheduler, ticker.nanos()));
    }
}
