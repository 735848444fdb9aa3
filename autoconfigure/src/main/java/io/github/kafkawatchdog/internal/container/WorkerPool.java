package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.dispatch.SafeBreak;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.WorkerPlan;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.internal.workers.WorkersHost;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.core.task.AsyncTaskExecutor;
import org.springframework.core.task.SimpleAsyncTaskExecutor;
import org.springframework.core.task.VirtualThreadTaskExecutor;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Runs the workers of one container's consumer.
 *
 * <p>The application's container stays as it is, with its client, events and rebalance listener, but its polls return
 * nothing. Beside it runs one {@link WorkerContainer} for each worker, which the application never sees in a registry.
 */
final class WorkerPool<K, V> implements WorkersHost {

    private final MessageListenerContainer parent;
    private final AbstractMessageListenerContainer<K, V> child;
    private final Consumer<K, V> consumer;
    private final WorkerSetup<K, V> setup;
    private final WorkerPlan plan;
    private final Workers<K, V> workers;
    private final IdleEvents idleEvents;

    WorkerPool(
            MessageListenerContainer parent,
            AbstractMessageListenerContainer<K, V> child,
            Consumer<K, V> consumer,
            Settings settings,
            ClientSettings client,
            Ticker ticker) {
        this.parent = parent;
        this.child = child;
        this.consumer = consumer;
        this.setup = new WorkerSetup<>(parent, child);
        this.plan = setup.plan(settings, client);
        this.workers = new Workers<>(plan, setup.sizer(plan), this, consumer.metrics(), ticker);
        this.idleEvents = new IdleEvents(parent, child, consumer, ticker);
    }

    Workers<K, V> start() {
        try {
            ConsumerFactory<K, V> factory = factory();
            ContainerProperties properties = setup.properties(factory);
            Map<String, Object> config = new HashMap<>(factory.getConfigurationProperties());
            // The properties say already whether these report failures in headers.
            config.remove(ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG);
            config.remove(ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG);
            Executor threads = threads();
            for (int number = 1; number <= plan.workers(); number++) {
                start(number, properties, config, threads);
            }
            return workers;
        } catch (RuntimeException | Error e) {
            workers.cancel();
            throw e;
        }
    }

    @SuppressWarnings("unchecked")
    private ConsumerFactory<K, V> factory() {
        ConsumerProxy.Found found = Objects.requireNonNull(ConsumerProxy.behind(consumer::metrics));
        return ((ProxyingConsumerPostProcessor<K, V>) found.proxy().origin()).factory();
    }

    /** The container's executor if it starts a thread for every task, as for virtual threads. A pool could run out. */
    private Executor threads() {
        AsyncTaskExecutor own = child.getContainerProperties().getListenerTaskExecutor();
        boolean unbounded = own instanceof VirtualThreadTaskExecutor
                || (own instanceof SimpleAsyncTaskExecutor simple && !simple.isThrottleActive());
        return own != null && unbounded ? own : new SimpleAsyncTaskExecutor(child.getListenerId() + "-W-");
    }

    private void start(int number, ContainerProperties properties, Map<String, Object> config, Executor threads) {
        Consumer<K, V> virtual = workers.newConsumer(number);
        WorkerContainer<K, V> worker = new WorkerContainer<>(
                parent, child, workers, number, virtual, new VirtualConsumerFactory<>(virtual, config), properties);
        WorkerRun run = new WorkerRun(number, virtual, threads);
        worker.getContainerProperties().setListenerTaskExecutor(run);
        worker.setEmergencyStop(run::gaveUp);
        setup.start(worker, () -> workers.isAbandoned(number), workers::isStopped);
    }

    /** Runs a worker's loop, and ends the application's container as that loop would have if it fails. */
    private final class WorkerRun implements AsyncTaskExecutor {

        private final int number;
        private final Consumer<K, V> virtual;
        private final Executor threads;
        private boolean gaveUp;

        WorkerRun(int number, Consumer<K, V> virtual, Executor threads) {
            this.number = number;
            this.virtual = virtual;
            this.threads = threads;
        }

        void gaveUp() {
            gaveUp = true;
            workers.stop();
        }

        @Override
        public void execute(Runnable task) {
            threads.execute(task);
        }

        @Override
        public CompletableFuture<Void> submitCompletable(Runnable loop) {
            return CompletableFuture.runAsync(() -> run(loop), threads);
        }

        private void run(Runnable loop) {
            try {
                if (parent instanceof AbstractMessageListenerContainer<?, ?> outer
                        && outer.isChangeConsumerThreadName()) {
                    Thread.currentThread().setName(outer.getThreadNameSupplier().apply(child) + "-W-" + number);
                }
                SafeBreak.sayNothingOnThisThread();
                loop.run();
            } catch (Error error) {
                workers.fail(error);
                return;
            } catch (RuntimeException e) {
                workers.fail(new Error("Worker " + number + " of " + name() + " has ended", e));
                return;
            } finally {
                virtual.close();
            }
            if (gaveUp) {
                parent.stopAbnormally(() -> {});
            }
        }
    }

    @Override
    public String name() {
        return "listener=" + ContainerTraits.listener(parent);
    }

    @Override
    public boolean isRunning() {
        return child.isRunning();
    }

    @Override
    public boolean isPauseRequested() {
        return parent.isPauseRequested() || child.isPauseRequested();
    }

    /** Only the child is asked: its parent would take a lock. */
    @Override
    public boolean isPauseRequested(TopicPartition partition) {
        return child.isPartitionPauseRequested(partition);
    }

    @Override
    public Caller callerOf(String className) {
        if (className.startsWith(KafkaMessageListenerContainer.class.getName())) {
            return Caller.CONTAINER;
        }
        return className.startsWith(MessageListenerContainer.class.getPackageName() + ".")
                ? Caller.ERROR_HANDLER
                : Caller.APPLICATION;
    }

    @Override
    public void polled() {
        if (idleEvents.areWanted()) {
            idleEvents.check(workers.takeActive());
        }
    }

    @Override
    public void committed(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure) {
        OffsetCommitCallback users = child.getContainerProperties().getCommitCallback();
        if (users != null && !child.getContainerProperties().isSyncCommits()) {
            users.onComplete(offsets, failure);
        }
    }

    @Override
    public void stopped() {
        idleEvents.close();
    }
}
