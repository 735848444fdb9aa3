package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.offsets.SeeksAtAssignment;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/** Takes the seeks that are made on the consumer's own thread: by the container, a rebalance listener or an event listener. */
final class ContainerSeeks<K, V> {

    private final Pump<K, V> pump;
    private final SharedScheduler<K, V> shared;
    private final PumpHost<K, V> host;

    ContainerSeeks(Pump<K, V> pump, SharedScheduler<K, V> shared, PumpHost<K, V> host) {
        this.pump = pump;
        this.shared = shared;
        this.host = host;
    }

    /** Takes a seek to an offset, and the call on the client that would make it. */
    void seek(TopicPartition id, long target, Runnable onClient) {
        pump.assignment.requireAssigned(List.of(id));
        if (target < 0) {
            onClient.run();
        } else if (isFetched(id)) {
            shared.update(scheduler -> scheduler.buffer.partitions(List.of(id)).forEach(partition -> {
                if (pump.lastPollThrew() && target >= partition.position) {
                    // All that was fetched before the record that the client could not return is still due.
                    scheduler.seeks.moveClientForward(partition, target);
                } else {
                    scheduler.seeks.request(partition, target);
                }
            }));
        } else {
            settleCommitOf(id);
            if (!seekToCommitInstead(id, target)) {
                onClient.run();
                startsAt(id, target);
            }
        }
    }

    /** Makes the seeks that other threads have asked for, in partitions that have given no record yet. */
    void makeRequestedBeforeFetch() {
        Map<TopicPartition, Long> targets = new HashMap<>();
        shared.update(scheduler -> {
            for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
                long target = pump.assignment.isCommitRead(partition.id)
                        ? scheduler.seeks.takeRequestBeforeFetch(partition)
                        : PartitionQueue.NOWHERE;
                if (target != PartitionQueue.NOWHERE) {
                    targets.put(partition.id, target);
                }
            }
        });
        targets.forEach(
                (id, target) -> seek(id, target, () -> pump.client.direct().seek(id, target)));
    }

    /** Seeks to the group's offset and returns true, if a seek to this target could pass what workers left unfinished. */
    private boolean seekToCommitInstead(TopicPartition id, long target) {
        SeeksAtAssignment atAssignment = pump.assignment.seeks;
        if (host.hasInitialOffset(id) || !atAssignment.mayBeToAStoredOffset(id, target)) {
            return false;
        }
        pump.orderByPartitionUnlessSet("it seeks to an offset when it is assigned a partition");
        OffsetAndMetadata committed = atAssignment.limit(id, target, warning -> WatchdogLog.warn(host.name(), warning));
        if (committed == null) {
            return false;
        }
        pump.client.direct().seek(id, committed.offset());
        shared.update(scheduler -> scheduler.buffer.partitions(List.of(id)).forEach(partition -> {
            if (partition.awaitsFetchAfterSeek) {
                partition.offsets.restore(committed);
            }
            // The application's own offset stays ahead of the work until that has passed it.
            partition.offsets.markUntil(target);
            partition.storedOffset = target;
        }));
        return true;
    }

    void seekToAnEnd(Collection<TopicPartition> given, boolean beginning) {
        Collection<TopicPartition> partitions = given.isEmpty() ? pump.assignment.assigned : given;
        pump.assignment.requireAssigned(partitions);
        Map<Boolean, List<TopicPartition>> byFetched =
                partitions.stream().collect(Collectors.partitioningBy(this::isFetched));
        List<TopicPartition> unfetched = Objects.requireNonNull(byFetched.get(false));
        List<TopicPartition> fetched = Objects.requireNonNull(byFetched.get(true));
        unfetched.forEach(this::settleCommitOf);
        if (!unfetched.isEmpty() && beginning) {
            pump.client.direct().seekToBeginning(unfetched);
        } else if (!unfetched.isEmpty()) {
            pump.client.direct().seekToEnd(unfetched);
            unfetched.forEach(pump.assignment.seeks::movedOnPurpose);
        }
        unfetched.forEach(id -> startsAt(id, beginning ? PartitionQueue.NOWHERE : Long.MAX_VALUE));
        if (!fetched.isEmpty()) {
            Map<TopicPartition, Long> ends = pump.client.callIgnoringWakeups(
                    client -> beginning ? client.beginningOffsets(fetched) : client.endOffsets(fetched));
            shared.update(scheduler -> scheduler
                    .buffer
                    .partitions(fetched)
                    .forEach(partition -> scheduler.seeks.requestEnd(
                            partition, Objects.requireNonNull(ends.get(partition.id)), beginning)));
        }
    }

    private boolean isFetched(TopicPartition id) {
        return shared.read(scheduler -> Objects.requireNonNull(scheduler.buffer.partition(id)).fetched);
    }

    /** This seek or a later one may be to a stored offset, unless the application's settings say where to begin. */
    private void settleCommitOf(TopicPartition id) {
        if (host.hasInitialOffset(id)) {
            pump.assignment.ignoreCommitOf(id);
        } else {
            pump.assignment.awaitCommitOf(id);
        }
    }

    /** The client has been sought in a partition that has given workers no record yet. */
    private void startsAt(TopicPartition id, long target) {
        shared.update(scheduler -> scheduler.buffer.partitions(List.of(id)).forEach(partition -> {
            partition.offsets.sought(target);
            partition.awaitsFetchAfterSeek = true;
        }));
    }
}
