package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import java.util.Collection;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;

/** Converts between a rebalance listener's three methods and one that takes the kind of change. */
public final class RebalanceCallbacks {

    static final ConsumerRebalanceListener NOBODY = listener((change, partitions) -> {});

    private RebalanceCallbacks() {}

    public static ConsumerRebalanceListener listener(BiConsumer<Change, Collection<TopicPartition>> target) {
        return new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                target.accept(Change.ASSIGNED, partitions);
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                target.accept(Change.REVOKED, partitions);
            }

            @Override
            public void onPartitionsLost(Collection<TopicPartition> partitions) {
                target.accept(Change.LOST, partitions);
            }
        };
    }

    static void tell(ConsumerRebalanceListener listener, Change change, Collection<TopicPartition> partitions) {
        switch (change) {
            case ASSIGNED -> listener.onPartitionsAssigned(partitions);
            case REVOKED -> listener.onPartitionsRevoked(partitions);
            case LOST -> listener.onPartitionsLost(partitions);
        }
    }
}
