package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.internal.workers.WorkersHost;
import io.github.kafkawatchdog.internal.workers.limit.OutagePolicy;
import io.github.kafkawatchdog.internal.workers.pump.Lookups;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import io.github.kafkawatchdog.internal.workers.schedule.RecordBuffer;
import io.github.kafkawatchdog.internal.workers.schedule.Scheduler;
import io.github.kafkawatchdog.internal.workers.schedule.Worker;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Runs the workers of one container's consumer.
 *
 * <p>The application's container stays as it is, with its events and rebalance listener, but its polls return nothing.
 * Beside it runs one more container for each worker, which the application never sees.
 */
public final class WorkerPool<K, V> implements WorkersHost<K, V> {

    final MessageListenerContainer parent;
    final AbstractMessageListenerContainer<K, V> child;
    final ListenerProfile profile;
    final WorkerSetup<K, V> setup;
    final WorkerPlan plan;
    final Executor threads;
    final Workers<K, V> workers;

    private final Owner owner;
    private final Consumer<K, V> consumer;
    private final Clients<K, V> clients;
    private final RecordReader<K, V> reader;
    private final ConnectionPools connectionPools;
    private final IdleEvents idleEvents;
    private final List<WorkerRun<K, V>> runs = new ArrayList<>();
    private final CountDownLatch clientClosed = new CountDownLatch(1);
    private final Thread consumerThread = Thread.currentThread();

    /** The container that gets workers, with what it has made its consumer from. */
    public record Container<K, V>(
            Owner owner,
            MessageListenerContainer parent,
            AbstractMessageListenerContainer<K, V> child,
            ConsumerProxy<K, V> proxy,
            ConsumerFactory<K, V> factory) {}

    /** Call this and the next on the consumer's thread, before its first poll. Returns null if workers are safe here. */
    public static @Nullable String whyNoWorkers(AbstractMessageListenerContainer<?, ?> child) {
        String why = new ListenerProfile(child).whyNoWorkers();
        return why != null
                ? why
                : WorkerThreads.whyNot(child.getContainerProperties().getListenerTaskExecutor());
    }

    /** Adds to {@code warnings} what start-up must say. If this throws, the container is as it was. */
    public static <K, V> Workers<K, V> start(
            Container<K, V> container, Settings settings, ClientSettings client, Ticker ticker, List<String> warnings) {
        List<String> own = new ArrayList<>();
        Workers<K, V> workers = new WorkerPool<>(container, settings, client, ticker, own).workers;
        warnings.addAll(own);
        return workers;
    }

    private WorkerPool(
            Container<K, V> container, Settings settings, ClientSettings client, Ticker ticker, List<String> warnings) {
        this.owner = container.owner;
        this.consumer = container.proxy.consumer();
        this.parent = container.parent;
        this.child = container.child;
        ApplicationContext context = child.getApplicationEventPublisher() instanceof ApplicationContext it ? it : null;
        this.profile = new ListenerProfile(child);
        this.setup = new WorkerSetup<>(parent, child, profile, container.factory, context);
        this.clients = new Clients<>(container.proxy, container.factory, child);
        this.connectionPools = new ConnectionPools(context);
        this.threads = WorkerThreads.of(profile.properties.getListenerTaskExecutor(), owner.listener());
        WorkerPlanner planner = new WorkerPlanner(profile, settings, warnings);
        this.plan = planner.plan(client, clients, context);
        OutagePolicy outage = new OutagePolicy(
                settings.outage(),
                plan.listener().retryTopic(),
                plan.isOneThread(),
                profile.method.family().outcomes,
                ticker.nanos());
        Scheduler<K, V> scheduler = new Scheduler<>(
                plan,
                new RecordBuffer<>(id -> isRunning() && !isPauseRequested() && !isPauseRequested(id)),
                planner.limit(
                        connectionPools,
                        parent instanceof ConcurrentMessageListenerContainer<?, ?> all ? all.getConcurrency() : 1,
                        ticker),
                outage,
                planner.sizer(plan),
                ticker.nanos());
        Lookups<K, V> lookups = new Lookups<>(this::newLookupConsumer);
        this.reader = new RecordReader<>(lookups::fetch);
        this.workers = new Workers<>(scheduler, reader, lookups, this, ticker);
        if (clients.whyNoBytes() == null) {
            clients.fetchBytesFor(reader);
        }
        this.idleEvents = new IdleEvents(parent, child, consumer, ticker);
    }

    private Consumer<K, V> newLookupConsumer() {
        return clients.newLookupConsumer(reader);
    }

    @Override
    public void startWorker(Worker<K, V> worker) {
        WorkerRun<K, V> run = new WorkerRun<>(this, worker);
        run.start();
        runs.add(run);
    }

    @Override
    public String name() {
        return "listener=" + owner.listener();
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
    public boolean hasInitialOffset(TopicPartition partition) {
        return owner.hasInitialOffset(partition);
    }

    @Override
    public boolean isContainersOwnCall() {
        return owner.isContainersOwnCall();
    }

    @Override
    public @Nullable Pattern topicPattern() {
        return profile.properties.getTopicPattern();
    }

    @Override
    public Consumer<K, V> newRateConsumer() {
        return clients.newRateConsumer(reader);
    }

    @Override
    public Set<String> relatedTopics() {
        return profile.method.family().topics;
    }

    @Override
    public int waitingForConnections() {
        return connectionPools.waiters();
    }

    @Override
    public void requireRecoverer() {
        RecordsGivenUp.requireRecoverer(child, profile);
    }

    @Override
    public @Nullable Consumer<K, V> consumerOfThisThread() {
        return Thread.currentThread() == consumerThread ? consumer : null;
    }

    @Override
    public void polled() {
        if (idleEvents.areWanted()) {
            idleEvents.check(workers.takeActive());
        }
    }

    @Override
    public void committed(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure) {
        OffsetCommitCallback users = profile.properties.getCommitCallback();
        if (users != null && !profile.properties.isSyncCommits()) {
            users.onComplete(offsets, failure);
        }
    }

    @Override
    public void closed() {
        idleEvents.close();
        clientClosed.countDown();
        CompletableFuture.allOf(runs.stream().map(WorkerRun::end).toArray(CompletableFuture<?>[]::new))
                .completeOnTimeout(null, plan.waits().stop().toNanos(), TimeUnit.NANOSECONDS)
                .join();
    }

    /** A container whose last calls on its consumer throw never closes it, and its thread just ends. */
    void awaitClientClosed() {
        try {
            while (consumerThread.isAlive() && !clientClosed.await(1, TimeUnit.SECONDS)) {
                // Checked again.
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    /**
     * Spring's manual has a listener clean up its thread's state on this event. It always says {@code NORMAL}, so that code
     * which restarts a failed container does that once, on the consumer's own event.
     */
    void publishStopped() {
        ApplicationEventPublisher publisher = child.getApplicationEventPublisher();
        if (publisher != null) {
            publisher.publishEvent(new ConsumerStoppedEvent(child, parent, ConsumerStoppedEvent.Reason.NORMAL));
        }
    }
}
