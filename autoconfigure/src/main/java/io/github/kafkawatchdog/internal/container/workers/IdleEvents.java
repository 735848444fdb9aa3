package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.support.Ticker;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationEventPublisher;
import org.springframework.kafka.event.KafkaEvent;
import org.springframework.kafka.event.ListenerContainerIdleEvent;
import org.springframework.kafka.event.ListenerContainerNoLongerIdleEvent;
import org.springframework.kafka.event.ListenerContainerPartitionIdleEvent;
import org.springframework.kafka.event.ListenerContainerPartitionNoLongerIdleEvent;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.ConsumerSeekAware;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Publishes the idle events of a container that has workers. The container itself gets no records, and would always think
 * itself idle, so its own events are off until {@link #close}. Used on the consumer's thread.
 */
final class IdleEvents {

    private final MessageListenerContainer parent;
    private final AbstractMessageListenerContainer<?, ?> child;
    private final ContainerProperties properties;
    private final Consumer<?, ?> consumer;
    private final Ticker ticker;
    private final @Nullable Long interval;
    private final @Nullable Long partitionInterval;

    private final Idleness all;
    private final Map<TopicPartition, Idleness> byPartition = new HashMap<>();
    private boolean hadRecords;

    /** Times are in milliseconds. */
    private static final class Idleness {
        private long activeAt;
        private long reportedAt;
        private boolean idle;

        Idleness(long now) {
            this.activeAt = now;
            this.reportedAt = now;
        }

        void check(boolean active, long now, long interval, LongConsumer isIdle, LongConsumer wasIdle) {
            long idleFor = now - activeAt;
            if (active) {
                activeAt = now;
                if (idle) {
                    idle = false;
                    wasIdle.accept(idleFor);
                }
            } else if (idleFor > interval && now - reportedAt > interval) {
                idle = true;
                reportedAt = now;
                isIdle.accept(idleFor);
            }
        }
    }

    IdleEvents(
            MessageListenerContainer parent,
            AbstractMessageListenerContainer<?, ?> child,
            Consumer<?, ?> consumer,
            Ticker ticker) {
        this.parent = parent;
        this.child = child;
        this.properties = child.getContainerProperties();
        this.consumer = consumer;
        this.ticker = ticker;
        this.interval = properties.getIdleEventInterval();
        this.partitionInterval = properties.getIdlePartitionEventInterval();
        this.all = new Idleness(millis());
        properties.setIdleEventInterval(null);
        properties.setIdlePartitionEventInterval(null);
    }

    boolean areWanted() {
        return interval != null || partitionInterval != null;
    }

    /** Takes the partitions that workers have been at work on since the last check. */
    void check(Set<TopicPartition> active) {
        long now = millis();
        String id = String.valueOf(child.getListenerId());
        List<TopicPartition> assigned = List.copyOf(consumer.assignment());
        hadRecords |= !active.isEmpty();
        if (interval != null) {
            all.check(
                    !active.isEmpty(),
                    now,
                    hadRecords ? interval : (long) (interval * properties.getIdleBeforeDataMultiplier()),
                    time -> {
                        boolean paused = child.isContainerPaused();
                        publish(new ListenerContainerIdleEvent(child, parent, time, id, assigned, consumer, paused));
                        tellListener(assigned);
                    },
                    time -> publish(
                            new ListenerContainerNoLongerIdleEvent(child, parent, time, id, assigned, consumer)));
        }
        if (partitionInterval != null) {
            byPartition.keySet().retainAll(Set.copyOf(assigned));
            for (TopicPartition partition : assigned) {
                checkPartition(partition, active.contains(partition), now, partitionInterval, id);
            }
        }
    }

    private void checkPartition(TopicPartition partition, boolean active, long now, long after, String id) {
        Idleness idleness = byPartition.computeIfAbsent(partition, it -> new Idleness(now));
        idleness.check(
                active,
                now,
                after,
                time -> {
                    boolean paused = child.isPartitionPauseRequested(partition);
                    publish(new ListenerContainerPartitionIdleEvent(
                            child, parent, time, id, partition, consumer, paused));
                    tellListener(List.of(partition));
                },
                time -> publish(
                        new ListenerContainerPartitionNoLongerIdleEvent(child, parent, time, id, partition, consumer)));
    }

    private void publish(KafkaEvent event) {
        ApplicationEventPublisher publisher = child.getApplicationEventPublisher();
        if (publisher != null) {
            publisher.publishEvent(event);
        }
    }

    private void tellListener(Collection<TopicPartition> partitions) {
        if (properties.getMessageListener() instanceof ConsumerSeekAware listener) {
            listener.onIdleContainer(
                    partitions.stream().collect(Collectors.toMap(partition -> partition, consumer::position)),
                    new DirectSeekCallback(consumer, child.getGroupId()));
        }
    }

    private long millis() {
        return TimeUnit.NANOSECONDS.toMillis(ticker.nanos());
    }

    /** A container that is not a concurrent one's child is started again with these same properties. */
    void close() {
        properties.setIdleEventInterval(interval);
        properties.setIdlePartitionEventInterval(partitionInterval);
    }
}
