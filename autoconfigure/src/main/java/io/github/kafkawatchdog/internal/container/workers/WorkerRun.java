package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.dispatch.SafeBreak;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.WorkerCalls;
import io.github.kafkawatchdog.internal.workers.schedule.Worker;
import java.util.concurrent.CompletableFuture;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;

/** One worker's thread: it runs a container of its own, and ends the application's as that loop would have if it fails. */
final class WorkerRun<K, V> implements AsyncTaskExecutor {

    private final WorkerPool<K, V> pool;
    private final int number;
    private final WorkerCalls<K, V> calls;
    private final ListenerGate<K, V> gate;
    private final KafkaMessageListenerContainer<K, V> container;
    private final CompletableFuture<Void> over = new CompletableFuture<>();

    private volatile boolean ending;
    private boolean gaveUp;

    WorkerRun(WorkerPool<K, V> pool, Worker<K, V> worker) {
        this.pool = pool;
        this.number = worker.number;
        this.calls = new WorkerCalls<>(pool.workers, worker);
        this.gate = ListenerGate.of(calls, pool.profile, pool.plan);
        this.container = pool.setup.newContainer(calls, gate, this::stopContainer);
        container.getContainerProperties().setListenerTaskExecutor(this);
        container.setEmergencyStop(() -> gaveUp = true);
    }

    void start() {
        container.start();
    }

    private void stopContainer() {
        container.stop(false);
    }

    @Override
    public void execute(Runnable task) {
        pool.threads.execute(task);
    }

    @Override
    public CompletableFuture<Void> submitCompletable(Runnable loop) {
        // The listener's timers exist by now. This only keeps spring-kafka 4 from counting the start of each worker.
        container.getContainerProperties().setMicrometerEnabled(false);
        return CompletableFuture.runAsync(() -> run(loop), pool.threads);
    }

    private void run(Runnable loop) {
        try {
            runContainer(loop);
            pool.awaitClientClosed();
            if (gate.hasRun()) {
                pool.publishStopped();
            }
        } catch (RuntimeException e) {
            WatchdogLog.warn(pool.name(), "A listener for ConsumerStoppedEvent failed on worker " + number + ": " + e);
        } finally {
            over.complete(null);
        }
    }

    private void runContainer(Runnable loop) {
        try {
            if (pool.parent instanceof AbstractMessageListenerContainer<?, ?> outer
                    && outer.isChangeConsumerThreadName()) {
                Thread.currentThread().setName(outer.getThreadNameSupplier().apply(pool.child) + "-W-" + number);
            }
            SafeBreak.sayNothingOnThisThread();
            gate.runOnThisThread(loop);
            if (gaveUp) {
                pool.parent.stopAbnormally(() -> {});
            }
        } catch (Error error) {
            pool.workers.fail(error);
        } catch (RuntimeException e) {
            pool.workers.fail(new Error("Worker " + number + " of " + pool.name() + " has ended", e));
        } finally {
            ending = true;
            calls.end();
        }
    }

    /** The end of its thread, or nothing to wait for if it is still in a call. */
    CompletableFuture<Void> end() {
        return ending ? over : CompletableFuture.completedFuture(null);
    }
}
