package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.OrderListener;
import io.github.kafkawatchdog.sample.orders.SlowDownstream;
import io.github.kafkawatchdog.sample.orders.Subscription;
import io.github.kafkawatchdog.sample.staging.StagingListener;
import io.github.kafkawatchdog.sample.staging.StagingTable;
import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;

/** A topic, a downstream, and the instances of the service between them. Changes take the lock; reading does not. */
public final class Deployment {

    public static final int MAX_INSTANCES = OrderTopic.PARTITIONS;

    private final NavigableMap<String, Instance> instances = new ConcurrentSkipListMap<>();
    private final ChargeLog charges = new ChargeLog();
    private final OrderTopic topic;
    private final ListenerContainers containers;
    private final StagingTable table;
    private final SlowDownstream downstream;
    private volatile Strategy strategy;
    private volatile boolean restarting;
    private volatile boolean closed;

    /** Thrown for a change that the deployment does not allow in its present state. */
    public static final class RefusedException extends RuntimeException {
        RefusedException(String reason) {
            super(reason);
        }
    }

    Deployment(
            OrderTopic topic,
            ListenerContainers containers,
            StagingTable table,
            Strategy strategy,
            Duration latency,
            Clock clock) {
        this.topic = topic;
        this.containers = containers;
        this.table = table;
        this.strategy = strategy;
        this.downstream = new SlowDownstream(charges, latency, clock);
    }

    public synchronized void add() {
        if (instances.size() == MAX_INSTANCES) {
            throw new RefusedException("Each of the %d partitions has its own instance, so another would be idle"
                    .formatted(MAX_INSTANCES));
        }
        start("instance-" + (instances.size() + 1));
    }

    /** Stops the newest instance. It is listed until it has stopped, which waits for its calls in progress. */
    public synchronized void remove() throws InterruptedException {
        newest().stop();
        instances.pollLastEntry();
    }

    /** Ends the newest instance without waiting for its staging workers' calls. */
    public synchronized void kill() throws InterruptedException {
        newest().kill();
        instances.pollLastEntry();
    }

    private Instance newest() {
        if (instances.size() <= 1) {
            throw new RefusedException("The last instance cannot be removed, or nothing would handle the orders");
        }
        return instances.lastEntry().getValue();
    }

    /** Restarts the instances one by one with another strategy, as a rolling deploy would. */
    public synchronized void restartAs(Strategy next) throws InterruptedException {
        if (next == strategy) {
            return;
        }
        restarting = true;
        strategy = next;
        try {
            for (Map.Entry<String, Instance> old : new TreeMap<>(instances).entrySet()) {
                old.getValue().stop();
                start(old.getKey());
            }
        } finally {
            restarting = false;
        }
    }

    private void start(String name) {
        if (closed) {
            throw new RefusedException("The sample is shutting down");
        }
        Subscription subscription = new Subscription(strategy.listener(), OrderTopic.GROUP, topic.name());
        Object listener = strategy == Strategy.STAGED
                ? new StagingListener(subscription, table)
                : new OrderListener(subscription, downstream.clientFor(name, strategy.label()));
        Instance instance = new Instance(
                containers.create(listener, subscription.listener(), name),
                new StagingWorkers(name, table, downstream.clientFor(name, Strategy.STAGED.label())));
        instances.put(name, instance);
        instance.start();
    }

    /** Asks the broker for the group's offsets, and checks them for lost orders. */
    public Audit audit() {
        return Audit.of(topic.group(), table.unsettled(), charges);
    }

    /** Stops the instances and deletes the topic. */
    public void close() throws InterruptedException {
        // Before taking the lock: a restart that waits for a hung call holds it.
        downstream.endDelays();
        stopAll();
    }

    private synchronized void stopAll() throws InterruptedException {
        if (closed) {
            return;
        }
        closed = true;
        // Stopping them together avoids a rebalance for each that leaves.
        List<CompletableFuture<Void>> stopping =
                instances.values().stream().map(Instance::stopListening).toList();
        stopping.forEach(CompletableFuture::join);
        for (Instance instance : instances.values()) {
            instance.stop();
        }
        instances.clear();
        table.clear();
        topic.close();
    }

    public boolean isClosed() {
        return closed;
    }

    /** The names of the instances, which are also their Kafka client ids. */
    public List<String> instances() {
        return List.copyOf(instances.keySet());
    }

    /** What the instances run or, during a rolling restart, are being restarted as. */
    public Strategy strategy() {
        return strategy;
    }

    public boolean isRestarting() {
        return restarting;
    }

    public OrderTopic topic() {
        return topic;
    }

    public SlowDownstream downstream() {
        return downstream;
    }

    public ChargeLog charges() {
        return charges;
    }

    public StagingTable table() {
        return table;
    }
}
