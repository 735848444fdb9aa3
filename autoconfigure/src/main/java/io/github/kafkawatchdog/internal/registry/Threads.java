package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.internal.support.FaultGuard;
import java.time.Duration;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * The watchdog's threads, each started on first use: one that watches, one that looks over the containers, one that
 * publishes events, and with keep-alive, one that times the long calls and one for each call being kept alive.
 */
final class Threads implements AutoCloseable {

    static final Duration TICK = Duration.ofMillis(100);

    private static final int MOST_UNPUBLISHED_EVENTS = 4096;

    private final AtomicBoolean watching = new AtomicBoolean();
    private final AtomicBoolean timing = new AtomicBoolean();

    private final ScheduledExecutorService watcher =
            Executors.newSingleThreadScheduledExecutor(named("kafka-watchdog"));
    private final ScheduledExecutorService scanner =
            Executors.newSingleThreadScheduledExecutor(named("kafka-watchdog-scanner"));
    private final ScheduledExecutorService keepAliveTimer =
            Executors.newSingleThreadScheduledExecutor(named("kafka-watchdog-keep-alive-timer"));
    final ExecutorService keepAlive = Executors.newCachedThreadPool(named("kafka-watchdog-keep-alive"));
    final ExecutorService events = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(MOST_UNPUBLISHED_EVENTS),
            named("kafka-watchdog-events"),
            (event, executor) -> {
                if (!executor.isShutdown()) {
                    FaultGuard.note(new RejectedExecutionException("An event was dropped: its listeners are too slow"));
                }
            });

    /** Runs the task at each tick. Only the first call counts. */
    void watch(Runnable task) {
        if (watching.compareAndSet(false, true)) {
            everyTick(watcher, task);
        }
    }

    /** The same, but not on the watching thread, which takes stacks and writes logs. */
    void timeLongCalls(Runnable task) {
        if (timing.compareAndSet(false, true)) {
            everyTick(keepAliveTimer, task);
        }
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the task cannot fail
    void later(Duration delay, Runnable task) {
        scanner.schedule(() -> FaultGuard.run(task), delay.toNanos(), TimeUnit.NANOSECONDS);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // the task cannot fail, and ends with its executor
    private static void everyTick(ScheduledExecutorService executor, Runnable task) {
        executor.scheduleWithFixedDelay(() -> FaultGuard.run(task), 0, TICK.toNanos(), TimeUnit.NANOSECONDS);
    }

    private static ThreadFactory named(String name) {
        return task -> {
            Thread thread = new Thread(task, name);
            thread.setDaemon(true);
            return thread;
        };
    }

    @Override
    public void close() {
        watcher.shutdownNow();
        scanner.shutdownNow();
        keepAliveTimer.shutdownNow();
        keepAlive.shutdownNow();
        events.shutdown();
    }
}
