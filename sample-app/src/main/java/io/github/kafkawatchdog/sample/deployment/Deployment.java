package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import io.github.kafkawatchdog.sample.orders.OrderListener;
import io.github.kafkawatchdog.sample.orders.SlowDownstream;
import io.github.kafkawatchdog.sample.orders.Subscription;
import io.github.kafkawatchdog.sample.staging.StagingListener;
import io.github.kafkawatchdog.sample.staging.StagingTable;
import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentSkipListMap;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One run: a topic, a downstream, and the instances between them. Changes take the lock; reading does not. */
public final class Deployment {

    public static final int MAX_INSTANCES = OrderTopic.PARTITIONS;

    private final NavigableMap<String, Instance> instances = new ConcurrentSkipListMap<>();
    private final ChargeLog charges = new ChargeLog();
    private final OrderTopic topic;
    private final ListenerContainers containers;
    private final StagingTable table;
    private final SlowDownstream downstream;
    private volatile Strategy strategy;
    private volatile boolean closed;

    /** Thrown for a change that the deployment, as it is now, cannot take. */
    public static final class RefusedException extends RuntimeException {
        RefusedException(String reason) {
            super(reason);
        }
    }

    Deployment(
            OrderTopic topic, ListenerContainers containers, StagingTable table, Strategy strategy, Duration latency) {
        this.topic = topic;
        this.containers = containers;
        this.table = table;
        this.strategy = strategy;
        this.downstream = new SlowDownstream(charges, latency);
    }

    public synchronized void add() {
        if (instances.size() == MAX_INSTANCES) {
            throw new RefusedException(
                    "Each of the " + OrderTopic.PARTITIONS + " partitions already has its own instance");
        }
        start("instance-" + (instances.size() + 1));
    }

    public synchronized void remove() throws InterruptedException {
        takeLast().stop();
    }

    /** Ends an instance in the middle of its workers' calls. */
    public synchronized void kill() throws InterruptedException {
        takeLast().kill();
    }

    private Instance takeLast() {
        if (instances.size() <= 1) {
            throw new RefusedException("The last instance stays");
        }
        return instances.pollLastEntry().getValue();
    }

    /** Restarts the instances one by one with another strategy, as a rolling deploy would. */
    public synchronized void deploy(Strategy next) throws InterruptedException {
        if (next == strategy) {
            return;
        }
        strategy = next;
        for (Map.Entry<String, Instance> old : new TreeMap<>(instances).entrySet()) {
            old.getValue().stop();
            start(old.getKey());
        }
    }

    private void start(String name) {
        if (closed) {
            throw new RefusedException("The sample is shutting down");
        }
        Subscription subscription = new Subscription(strategy.listener(), OrderTopic.GROUP, topic.name());
        Object listener = strategy == Strategy.STAGED
                ? new StagingListener(subscription, table)
                : new OrderListener(subscription, downstream);
        MessageListenerContainer container = containers.create(listener, subscription.listener(), name);
        container.getContainerProperties().setConsumerRebalanceListener(new EvictionCounter(charges));
        Instance instance = new Instance(container, new StagingWorkers(name, table, downstream));
        instances.put(name, instance);
        instance.start();
    }

    /** Stops the instances and deletes the topic. */
    public void close() throws InterruptedException {
        // Outside the lock, which a change that waits for a hung call would be holding.
        downstream.hurry();
        stopAll();
    }

    private synchronized void stopAll() throws InterruptedException {
        if (closed) {
            return;
        }
        closed = true;
        // All are told before any is waited for, or the rest would rebalance for each that left.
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

    public Strategy strategy() {
        return strategy;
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

    /** The client tells an evicted member at its next poll, as lost partitions. */
    private record EvictionCounter(ChargeLog charges) implements ConsumerRebalanceListener {

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            charges.evicted();
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
    }
}
