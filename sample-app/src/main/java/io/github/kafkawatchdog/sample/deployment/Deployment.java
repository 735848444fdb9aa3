package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.DeadLetters;
import io.github.kafkawatchdog.sample.orders.Downstream;
import io.github.kafkawatchdog.sample.orders.Order;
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
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.KafkaOperations;

/** A topic, a downstream, and the instances of the service between them. Changes take the lock; reading does not. */
public final class Deployment {

    public static final int MAX_INSTANCES = OrderTopic.PARTITIONS;

    /** How often a listener that calls the downstream tries an order, before it becomes a dead letter. */
    public static final int ATTEMPTS = 3;

    private final NavigableMap<String, Instance> instances = new ConcurrentSkipListMap<>();
    private final ChargeLog charges = new ChargeLog();
    private final DeadLetters deadLetters = new DeadLetters();
    private final OrderTopic topic;
    private final ErrorHandlers errorHandlers;
    private final ListenerContainers containers;
    private final StagingTable table;
    private final SlowDownstream downstream;
    private volatile Strategy strategy;
    private volatile boolean closed;

    /** Thrown for a change that the deployment does not allow in its present state. */
    public static final class RefusedException extends RuntimeException {
        RefusedException(String reason) {
            super(reason);
        }
    }

    Deployment(
            OrderTopic topic,
            KafkaOperations<String, Order> kafka,
            ListenerContainers containers,
            StagingTable table,
            Strategy strategy,
            Duration latency,
            Clock clock) {
        this.topic = topic;
        this.errorHandlers = new ErrorHandlers(kafka, topic.deadLetterName(), deadLetters);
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

    /** Sets the strategy that instances start with from now on. It never waits, so the last choice always wins. */
    public void choose(Strategy next) {
        strategy = next;
    }

    /** Restarts the instances one by one, as a rolling deploy would, until all have the chosen strategy. */
    public synchronized void restartOutdated() throws InterruptedException {
        for (Map.Entry<String, Instance> old = firstOutdated(); old != null; old = firstOutdated()) {
            old.getValue().stop();
            start(old.getKey());
        }
    }

    private Map.@Nullable Entry<String, Instance> firstOutdated() {
        return instances.entrySet().stream()
                .filter(instance -> instance.getValue().strategy() != strategy)
                .findFirst()
                .orElse(null);
    }

    private void start(String name) {
        if (closed) {
            throw new RefusedException("The sample is shutting down");
        }
        Strategy chosen = strategy;
        Subscription subscription = new Subscription(chosen.listener(), OrderTopic.GROUP, topic.name());
        Object listener = chosen == Strategy.STAGED
                ? new StagingListener(subscription, table)
                : new OrderListener(subscription, client(name, chosen));
        Instance instance = new Instance(
                chosen,
                containers.create(listener, subscription.listener(), name, errorHandlers.create(chosen)),
                new StagingWorkers(name, table, client(name, Strategy.STAGED)));
        instances.put(name, instance);
        instance.start();
    }

    private Downstream client(String instance, Strategy caller) {
        Downstream client = downstream.clientFor(instance, caller.label());
        return order -> {
            try {
                client.charge(order);
            } catch (SlowDownstream.AwayException e) {
                deadLetters.callFailed(caller.label());
                throw e;
            }
        };
    }

    /** Asks the broker for the group's offsets, and checks them for lost orders. */
    public Audit audit() {
        return Audit.of(topic.group(), table.unsettled(), charges, deadLetters);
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
        return firstOutdated() != null;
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

    public DeadLetters deadLetters() {
        return deadLetters;
    }

    public StagingTable table() {
        return table;
    }
}
