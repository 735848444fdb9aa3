package io.github.kafkawatchdog.sample.cluster;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What the broker says of the consumer group.
 *
 * @param rebalancing whether the group is assigning its partitions anew
 * @param members the client id of each member, by member id. A client that rejoins after an eviction gets a new one.
 * @param partitions in order of their numbers
 */
public record GroupSnapshot(boolean rebalancing, Map<String, String> members, List<Partition> partitions) {

    /** One partition, with the client id of its owner. It has none during a rebalance, or while the group is empty. */
    public record Partition(int number, @Nullable String owner, long committed, long lag) {}

    public long committed() {
        return partitions.stream().mapToLong(Partition::committed).sum();
    }

    public long lag() {
        return partitions.stream().mapToLong(Partition::lag).sum();
    }

    /** Whether the group's offset is past this order. See {@link OrderTopic} for where an order is stored. */
    public boolean hasCommitted(int order) {
        return order / partitions.size()
                < partitions.get(order % partitions.size()).committed();
    }

    /** An id above those of all committed orders. */
    public int committedEnd() {
        long offset = partitions.stream().mapToLong(Partition::committed).max().orElse(0);
        return Math.toIntExact(offset * partitions.size());
    }
}
