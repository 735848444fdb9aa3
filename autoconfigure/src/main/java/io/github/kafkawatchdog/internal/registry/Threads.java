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

/**
 * The watchdog's threads, each started on first use: one that watches, one that looks over the containers, one that
 * publishes events, and with keep-alive, one that times the long calls and one for each call being kept alive.
 */
final class Threads implements AutoCloseable {

    static final Duration TICK = Duration.ofMillis(100);

    private static final int MOST_UNPUBLISHED_EVENTS = 4096;

    final ScheduledExecutorService watcher = Executors.newSingleThreadScheduledExecutor(named("kafka-watchdog"));
    final ScheduledExecutorService scanner =
            Executors.newSingleThreadScheduledExecutor(named("kafka-watchdog-scanner"));
    final ScheduledExecutorService keepAliveTimer =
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

    @SuppressWarnings("FutureReturnValueIgnored") // the task cannot fail, and ends with its executor
    static void everyTick(ScheduledExecutorService executor, Runnable task) {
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
