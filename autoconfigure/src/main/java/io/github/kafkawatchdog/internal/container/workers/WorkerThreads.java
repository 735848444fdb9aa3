package io.github.kafkawatchdog.internal.container.workers;

import java.util.Collections;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** Runs workers on the container's own executor, so that they have its task decorator and its kind of thread. */
final class WorkerThreads {

    private static final List<String> PLAIN_FRAMES = List.of(
            "java.",
            "jdk.",
            "org.springframework.core.task.",
            "org.springframework.util.",
            "org.springframework.scheduling.");

    private WorkerThreads() {}

    /** Call it on the consumer's thread. Returns why workers could not have what that thread has, or null if they can. */
    static @Nullable String whyNot(@Nullable AsyncTaskExecutor own) {
        if (isUnbounded(own) || own instanceof ThreadPoolTaskExecutor) {
            return null;
        }
        // No executor shows its decorator, but one would stand between the thread's start and the container's loop.
        List<String> classes = StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName).collect(Collectors.toList()));
        Collections.reverse(classes);
        boolean decorated = classes.stream()
                .takeWhile(name -> !name.startsWith(KafkaMessageListenerContainer.class.getName()))
                .anyMatch(name -> PLAIN_FRAMES.stream().noneMatch(name::startsWith));
        return decorated
                ? "its listenerTaskExecutor decorates the consumer's thread, and may have no threads to spare. Use a"
                        + " ThreadPoolTaskExecutor, or a SimpleAsyncTaskExecutor with no concurrency limit"
                : null;
    }

    static Executor of(@Nullable AsyncTaskExecutor own, String listenerId) {
        if (own instanceof ThreadPoolTaskExecutor pool) {
            return task -> runOnAddedThread(pool, task);
        }
        return own != null && isUnbounded(own) ? own : new SimpleAsyncTaskExecutor(listenerId + "-W-");
    }

    private static boolean isUnbounded(@Nullable AsyncTaskExecutor executor) {
        return executor instanceof VirtualThreadTaskExecutor
                || (executor instanceof SimpleAsyncTaskExecutor simple && !simple.isThrottleActive());
    }

    /** A pool is sized for its consumers, so it has one more thread for as long as a worker runs. */
    private static void runOnAddedThread(ThreadPoolTaskExecutor pool, Runnable task) {
        resize(pool, 1);
        try {
            pool.execute(() -> {
                try {
                    task.run();
                } finally {
                    resize(pool, -1);
                }
            });
        } catch (RuntimeException | Error e) {
            resize(pool, -1);
            throw e;
        }
    }

    private static synchronized void resize(ThreadPoolTaskExecutor pool, int change) {
        if (change < 0) {
            pool.setCorePoolSize(pool.getCorePoolSize() + change);
        }
        if (pool.getMaxPoolSize() != Integer.MAX_VALUE) {
            pool.setMaxPoolSize(pool.getMaxPoolSize() + change);
        }
        if (change > 0) {
            pool.setCorePoolSize(pool.getCorePoolSize() + change);
        }
    }
}
