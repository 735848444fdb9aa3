package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;

/** Tells the limit what share of the listener's partitions this consumer has. Used on the pump's thread. */
final class RateShare<K, V> {

    /** Under the consumer protocol, a member hears nothing of new partitions that go to others. */
    private static final long COUNT_EVERY = Duration.ofSeconds(2).toNanos();

    private static final Duration TIMEOUT = Duration.ofSeconds(1);

    private final SharedScheduler<K, V> shared;
    private final Lookups<K, V> lookups;
    private final PumpHost<K, V> host;
    private final Map<String, Integer> partitionsByTopic = new HashMap<>();
    private Set<TopicPartition> counted = Set.of();
    private long countedAt;

    RateShare(SharedScheduler<K, V> shared, Lookups<K, V> lookups, PumpHost<K, V> host) {
        this.shared = shared;
        this.lookups = lookups;
        this.host = host;
    }

    @SuppressWarnings("ReferenceEquality") // each change of the assignment makes a new set
    void update(Consumer<K, V> client, Set<TopicPartition> assigned, Ticker ticker) {
        if ((assigned == counted && ticker.nanos() - countedAt < COUNT_EVERY)
                || !shared.read(scheduler -> scheduler.limit.hasRate())) {
            return;
        }
        Set<String> topics = new HashSet<>(client.subscription());
        topics.addAll(host.relatedTopics());
        assigned.forEach(partition -> topics.add(partition.topic()));
        partitionsByTopic.keySet().retainAll(topics);
        // The client's own metadata can be five minutes old.
        lookups.tryAsk(consumer -> count(consumer, topics)).ifPresent(partitionsByTopic::putAll);
        boolean known = partitionsByTopic.size() == topics.size();
        int all =
                partitionsByTopic.values().stream().mapToInt(Integer::intValue).sum();
        int owned = known ? Math.min(assigned.size(), all) : 0;
        counted = assigned;
        countedAt = ticker.nanos();
        shared.update(scheduler -> scheduler.limit.share(owned, all, ticker.nanos()));
    }

    /**
     * Asking for a topic can create it, as a subscription by name does anyway. One by pattern must not. A client that has
     * fetched from a topic answers for it from its cache.
     */
    private Map<String, Integer> count(Consumer<K, V> consumer, Set<String> topics) {
        Map<String, List<PartitionInfo>> all =
                host.subscribesByPattern() || !consumer.assignment().isEmpty() ? consumer.listTopics(TIMEOUT) : null;
        return topics.stream()
                .collect(Collectors.toMap(
                        topic -> topic,
                        topic -> (all != null
                                        ? all.getOrDefault(topic, List.of())
                                        : consumer.partitionsFor(topic, TIMEOUT))
                                .size()));
    }
}
