package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One consumer's workers, as the rest of the watchdog sees them. Workers can start polling at once, and get records once
 * the real client is attached.
 */
public final class Workers<K, V> implements WorkersView {

    /** The timeout, by identity, that marks a commit as a worker's container's own. No commit of a worker ever waits. */
    public static final Duration CONTAINER_COMMIT = Duration.ofSeconds(1);

    private final WorkerPlan plan;
    private final WorkersHost host;
    private final Ticker ticker;
    private final Map<MetricName, ? extends Metric> metrics;
    private final SharedScheduler<K, V> shared;
    private final PumpRequests requests;
    private final Map<Integer, VirtualConsumer<K, V>> virtualConsumers = new ConcurrentHashMap<>();

    private volatile @Nullable Pump<K, V> pump;
    private volatile @Nullable PumpConsumer<K, V> consumer;
    private volatile @Nullable Error failure;

    /** Takes the real client's live map of metrics, from which a container reads its client id. */
    public Workers(
            WorkerPlan plan,
            HandOutSizer sizer,
            WorkersHost host,
            Map<MetricName, ? extends Metric> metrics,
            Ticker ticker) {
        this.plan = plan;
        this.host = host;
        this.ticker = ticker;
        this.metrics = metrics;
        RecordBuffer<K, V> buffer = new RecordBuffer<>(
                plan.workers(),
                RecordBuffer.Bounds.DEFAULT,
                id -> host.isRunning() && !host.isPauseRequested() && !host.isPauseRequested(id));
        this.shared = new SharedScheduler<>(new Scheduler<>(plan, buffer, sizer), new ReentrantLock(), ticker);
        this.requests = new PumpRequests(shared::callPump, ticker);
    }

    /** Makes the consumer for one worker, numbered from 1. */
    public Consumer<K, V> newConsumer(int worker) {
        VirtualConsumer<K, V> virtual = new VirtualConsumer<>(worker, this, shared, host);
        virtualConsumers.put(worker, virtual);
        return Calls.consumerProxy(virtual);
    }

    /** Call it once, on the consumer's thread. From then on the container's calls must go to {@link #invoke}. */
    public void attach(Consumer<K, V> client) {
        Pump<K, V> attached = new Pump<>(plan, new PumpClient<>(client, shared), shared, requests, host, ticker);
        attached.assignment.add(client.assignment());
        pump = attached;
        consumer = new PumpConsumer<>(attached, host);
    }

    /** Takes a call that the container makes on its consumer. */
    public @Nullable Object invoke(Method method, Object[] args) {
        Error error = failure;
        if (error != null && method.getName().equals("poll")) {
            throw error;
        }
        return Objects.requireNonNull(consumer).fromContainer(method, args);
    }

    /** Takes a rebalance callback of the client's, and runs the container's at the right moment. */
    public void onChange(PartitionsChanged.Change change, Collection<TopicPartition> changed, Runnable callback) {
        Pump<K, V> attached = Objects.requireNonNull(pump);
        // The callback may change the collection that it is given.
        List<TopicPartition> partitions = List.copyOf(changed);
        attached.client.inCallback(() -> {
            switch (change) {
                case ASSIGNED -> attached.assigned(partitions, callback);
                case REVOKED -> attached.revoked(partitions, callback);
                case LOST -> attached.lost(partitions, callback);
            }
        });
    }

    /** An error has ended a worker. The container's next poll throws it, as if its own thread had met it. */
    public void fail(Error error) {
        failure = error;
        shared.stop();
        shared.callPump();
    }

    /** Has the workers end, without waiting for them. */
    public void stop() {
        shared.stop();
    }

    /** Undoes the start, if no client is going to be attached. */
    public void cancel() {
        shared.stop();
        requests.close();
        host.stopped();
    }

    public boolean isStopped() {
        return shared.isStopped();
    }

    /** Whether the worker's records belong to a partition that has gone. Ask on its thread. */
    public boolean isAbandoned(int worker) {
        return Objects.requireNonNull(virtualConsumers.get(worker)).isAbandoned();
    }

    /** Whether the worker's container or error handler has paused its consumer. Ask on its thread. */
    public boolean isPaused(int worker) {
        return Objects.requireNonNull(virtualConsumers.get(worker)).isPausedByFramework();
    }

    /** The partitions that workers have been at work on since this was last asked. */
    public Set<TopicPartition> takeActive() {
        return shared.read(scheduler -> {
            Set<TopicPartition> active = new HashSet<>();
            for (Worker<K, V> worker : scheduler.workers) {
                if (worker.handOut != null) {
                    active.add(worker.handOut.partition.id);
                }
            }
            for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
                if (partition.active) {
                    active.add(partition.id);
                    partition.active = false;
                }
            }
            return active;
        });
    }

    @Override
    public Snapshot snapshot() {
        return shared.snapshot();
    }

    Set<TopicPartition> assigned() {
        Pump<K, V> attached = pump;
        return attached != null ? attached.assignment.assigned : Set.of();
    }

    Set<TopicPartition> paused() {
        Pump<K, V> attached = pump;
        return attached != null ? attached.assignment.paused : Set.of();
    }

    Map<MetricName, ? extends Metric> metrics() {
        return metrics;
    }

    @Nullable
    Object askPump(Method method, Object[] args, Seeks.Origin origin) {
        return requests.ask(() -> Objects.requireNonNull(consumer).fromWorker(method, args, origin));
    }
}
