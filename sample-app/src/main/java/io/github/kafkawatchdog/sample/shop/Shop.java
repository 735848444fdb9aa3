package io.github.kafkawatchdog.sample.shop;

import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.orders.Ledger;
import io.github.kafkawatchdog.sample.orders.OrderListener;
import io.github.kafkawatchdog.sample.orders.Seat;
import io.github.kafkawatchdog.sample.orders.SlowDownstream;
import io.github.kafkawatchdog.sample.staging.StagingListener;
import io.github.kafkawatchdog.sample.staging.StagingTable;
import io.github.kafkawatchdog.sample.staging.Workers;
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
public final class Shop {

    public static final int MAX_INSTANCES = OrderTopic.PARTITIONS;

    private final NavigableMap<String, Instance> instances = new ConcurrentSkipListMap<>();
    private final Ledger ledger = new Ledger();
    private final OrderTopic topic;
    private final Containers containers;
    private final StagingTable table;
    private final SlowDownstream downstream;
    private volatile Strategy strategy;
    private volatile boolean closed;

    /** Thrown for a change that the shop, as it is now, cannot take. */
    public static final class Refusal extends RuntimeException {
        Refusal(String reason) {
            super(reason);
        }
    }

    Shop(OrderTopic topic, Containers containers, StagingTable table, Strategy strategy, Duration latency) {
        this.topic = topic;
        this.containers = containers;
        this.table = table;
        this.strategy = strategy;
        this.downstream = new SlowDownstream(ledger, latency);
    }

    public synchronized void add() {
        if (instances.size() == MAX_INSTANCES) {
            throw new Refusal("Each of the " + OrderTopic.PARTITIONS + " partitions already has its own instance");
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
            throw new Refusal("The last instance stays");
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
            throw new Refusal("The sample is shutting down");
        }
        Seat seat = new Seat(strategy.listener(), OrderTopic.GROUP, topic.name());
        Object listener =
                strategy == Strategy.STAGED ? new StagingListener(seat, table) : new OrderListener(seat, downstream);
        MessageListenerContainer container = containers.create(listener, seat.listener(), name);
        container.getContainerProperties().setConsumerRebalanceListener(new EvictionCounter(ledger));
        Instance instance = new Instance(container, new Workers(name, table, downstream));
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

    public Ledger ledger() {
        return ledger;
    }

    public StagingTable table() {
        return table;
    }

    /** The client tells an evicted member at its next poll, as lost partitions. */
    private record EvictionCounter(Ledger ledger) implements ConsumerRebalanceListener {

        @Override
        public void onPartitionsLost(Collection<TopicPartition> partitions) {
            ledger.evicted();
        }

        @Override
        public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

        @Override
        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
    }
}
