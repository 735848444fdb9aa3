package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;

/**
 * Tells the limit what share of the listener's partitions this consumer has. Used on the pump's thread.
 *
 * <p>It asks with a client of its own, since one that fetches answers from a cache that can be five minutes old. Only a
 * rebalance under a pattern has it list all topics: another member may have seen a new one first.
 */
public final class RateShare<K, V> {

    /** Under the consumer protocol, a member hears nothing of new partitions that go to others. */
    private static final long COUNT_EVERY = Duration.ofSeconds(2).toNanos();

    /** Each topic takes a request, so more than these are counted less often. */
    private static final int TOPICS_AT_FULL_PACE = 10;

    private static final Duration TIMEOUT = Duration.ofSeconds(1);

    private final SharedScheduler<K, V> shared;
    private final PumpHost<K, V> host;
    private final Lookups<K, V> lookups;
    private Map<String, Integer> partitionsByTopic = Map.of();
    private Set<TopicPartition> counted = Set.of();
    private boolean rebalanced;
    private long nextCountAt;

    RateShare(SharedScheduler<K, V> shared, PumpHost<K, V> host) {
        this.shared = shared;
        this.host = host;
        this.lookups = new Lookups<>(host::newRateConsumer);
    }

    @SuppressWarnings("ReferenceEquality") // each change of the assignment makes a new set
    void update(Consumer<K, V> client, Set<TopicPartition> assigned, Ticker ticker) {
        if ((assigned == counted && ticker.nanos() - nextCountAt < 0)
                || !shared.read(scheduler -> scheduler.limit.hasRate())) {
            return;
        }
        rebalanced |= assigned != counted;
        Set<String> topics = new HashSet<>(client.subscription());
        topics.addAll(host.relatedTopics());
        topics.addAll(partitionsByTopic.keySet());
        assigned.forEach(partition -> topics.add(partition.topic()));
        Pattern pattern = rebalanced ? host.topicPattern() : null;
        lookups.tryAsk(consumer -> pattern != null ? list(consumer, topics, pattern) : count(consumer, topics))
                .ifPresent(answer -> {
                    partitionsByTopic = answer;
                    rebalanced = false;
                });
        boolean known = assigned.stream().allMatch(partition -> partitionsByTopic.containsKey(partition.topic()));
        int all =
                partitionsByTopic.values().stream().mapToInt(Integer::intValue).sum();
        int owned = known ? Math.min(assigned.size(), all) : 0;
        counted = assigned;
        nextCountAt = ticker.nanos() + COUNT_EVERY * (known ? 1 + partitionsByTopic.size() / TOPICS_AT_FULL_PACE : 1);
        shared.update(scheduler -> scheduler.limit.share(owned, all, ticker.nanos()));
    }

    private Map<String, Integer> count(Consumer<K, V> consumer, Set<String> topics) {
        return topics.stream()
                .collect(Collectors.toMap(
                        topic -> topic,
                        topic -> consumer.partitionsFor(topic, TIMEOUT).size()));
    }

    /** A pattern does not match Kafka's own topics, unless the client says so. */
    private Map<String, Integer> list(Consumer<K, V> consumer, Set<String> topics, Pattern pattern) {
        Map<String, Integer> found = new HashMap<>();
        for (Map.Entry<String, List<PartitionInfo>> topic :
                consumer.listTopics(TIMEOUT).entrySet()) {
            String name = topic.getKey();
            if (topics.contains(name) || (pattern.matcher(name).matches() && !name.startsWith("__"))) {
                found.put(name, topic.getValue().size());
            }
        }
        return found;
    }

    public void close() {
        lookups.close();
    }
}
