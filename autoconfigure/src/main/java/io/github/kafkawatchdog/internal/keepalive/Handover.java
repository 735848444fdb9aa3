package io.github.kafkawatchdog.internal.keepalive;

import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What rebalances did while the container was away, kept until it has been told.
 *
 * <p>However many there were, they come down to two sets: the partitions that were taken from the container, and those
 * that are new to it. A partition that was taken and came back is in both, since another member may have had it.
 */
final class Handover {

    private final Set<TopicPartition> taken = new LinkedHashSet<>();
    private final Set<TopicPartition> given = new LinkedHashSet<>();

    /** Taken at some time, and not given back in a callback that the container has had. */
    private final Set<TopicPartition> barred = new HashSet<>();

    private final Map<TopicPartition, Long> lastPositions = new HashMap<>();
    private @Nullable ConsumerRebalanceListener container;

    void taken(TopicPartition partition, @Nullable Long position, ConsumerRebalanceListener listener) {
        container = listener;
        if (!given.remove(partition)) {
            taken.add(partition);
            barred.add(partition);
            if (position != null) {
                lastPositions.put(partition, position);
            }
        }
    }

    void given(Collection<TopicPartition> partitions, ConsumerRebalanceListener listener) {
        container = listener;
        given.addAll(partitions);
    }

    /** The container has been given these partitions in an ordinary callback. */
    void unbar(Collection<TopicPartition> partitions) {
        partitions.forEach(barred::remove);
    }

    boolean isBarred(TopicPartition partition) {
        return barred.contains(partition);
    }

    /** Whether the container still believes in an ownership that has ended. */
    boolean wasTaken(TopicPartition partition) {
        return taken.contains(partition);
    }

    @Nullable
    Long lastPosition(TopicPartition partition) {
        return lastPositions.get(partition);
    }

    /** Tells the container, on its own thread: first what it lost, then what it has been assigned. */
    void tell() {
        ConsumerRebalanceListener listener = container;
        if (listener == null) {
            return;
        }
        if (!taken.isEmpty()) {
            try {
                listener.onPartitionsLost(List.copyOf(taken));
            } finally {
                // If that threw, the next poll goes on from here.
                taken.clear();
                lastPositions.clear();
            }
        }
        List<TopicPartition> assigned = List.copyOf(given);
        given.clear();
        container = null;
        unbar(assigned);
        listener.onPartitionsAssigned(assigned);
    }
}
