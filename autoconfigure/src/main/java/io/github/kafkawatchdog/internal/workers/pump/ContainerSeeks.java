package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.offsets.SeeksAtAssignment;
import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Takes the seeks that are made on the consumer's own thread: by the container, a rebalance listener or an event listener.
 *
 * <p>An application that stores the highest offset that it has handled seeks there when it gets a partition. If workers ran
 * that partition's keys side by side, they may have left earlier records unfinished. Their commits then carry metadata, and
 * such a seek goes no further than the commit.
 */
final class ContainerSeeks<K, V> {

    private final Pump<K, V> pump;
    private final SharedScheduler<K, V> shared;
    private final PumpHost<K, V> host;

    // From this assignment's callback: partitions that are being sought relative to an end, and offsets for times.
    private final Set<TopicPartition> fromAnEnd = new HashSet<>();
    private final Map<TopicPartition, Long> forTimes = new HashMap<>();

    /** The commits with metadata that a seek to an end has set aside. A seek to an offset may still follow. */
    private final Map<TopicPartition, Long> commitsSetAside = new HashMap<>();

    /** From an assignment until the next round, and before the first: partitions may be assigned by hand. */
    private boolean atAssignment = true;

    ContainerSeeks(Pump<K, V> pump, SharedScheduler<K, V> shared, PumpHost<K, V> host) {
        this.pump = pump;
        this.shared = shared;
        this.host = host;
    }

    void setAtAssignment(boolean is) {
        atAssignment = is;
        fromAnEnd.clear();
        forTimes.clear();
        commitsSetAside.clear();
    }

    /** Takes a question that the client has answered on this thread. */
    void answered(String question, Object[] args, @Nullable Object answer) {
        if (atAssignment && question.equals("offsetsForTimes")) {
            forTimes.putAll(SeeksAtAssignment.offsetsForTimes(answer));
        } else if (atAssignment && question.endsWith("Offsets") && host.isContainersOwnCall()) {
            fromAnEnd.addAll(PumpConsumer.partitionsOf(args));
        }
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
        } else if (atAssignment
                && !fromAnEnd.contains(id)
                && !Objects.equals(forTimes.get(id), target)
                && !host.hasInitialOffset(id)) {
            seekToStoredOffset(id, target, onClient);
        } else {
            onClient.run();
            startsAt(id, target);
        }
    }

    private void seekToStoredOffset(TopicPartition id, long target, Runnable onClient) {
        pump.orderByPartitionUnlessSet("it seeks to an offset when it is assigned a partition");
        long committed = commitWithMetadata(id);
        if (committed == PartitionQueue.NOWHERE || target < committed) {
            onClient.run();
            startsAt(id, target);
            return;
        }
        pump.client.direct().seek(id, committed);
        if (commitsSetAside.containsKey(id)) {
            startsAt(id, committed);
        }
        // The application's own offset stays ahead of the work until that has passed it.
        shared.update(scheduler ->
                Objects.requireNonNull(scheduler.buffer.partition(id)).offsets.markUntil(target));
        if (target > committed) {
            WatchdogLog.warn(host.name(), SeeksAtAssignment.warning(id, target, committed));
        }
    }

    /** The group's offset if workers may have left later records unfinished, and otherwise {@code NOWHERE}. */
    private long commitWithMetadata(TopicPartition id) {
        Long setAside = commitsSetAside.get(id);
        if (setAside != null) {
            return setAside;
        }
        pump.assignment.awaitCommitOf(id);
        return shared.read(scheduler -> {
            UnfinishedOffsets offsets = Objects.requireNonNull(scheduler.buffer.partition(id)).offsets;
            return offsets.hasInheritedMetadata() ? offsets.resumeOffset() : PartitionQueue.NOWHERE;
        });
    }

    void seekToAnEnd(Collection<TopicPartition> given, boolean beginning) {
        Collection<TopicPartition> partitions = given.isEmpty() ? pump.assignment.assigned : given;
        pump.assignment.requireAssigned(partitions);
        Map<Boolean, List<TopicPartition>> byFetched =
                partitions.stream().collect(Collectors.partitioningBy(this::isFetched));
        List<TopicPartition> unfetched = Objects.requireNonNull(byFetched.get(false));
        List<TopicPartition> fetched = Objects.requireNonNull(byFetched.get(true));
        if (atAssignment) {
            unfetched.forEach(id -> commitsSetAside.put(id, commitWithMetadata(id)));
        }
        if (!unfetched.isEmpty() && beginning) {
            pump.client.direct().seekToBeginning(unfetched);
        } else if (!unfetched.isEmpty()) {
            pump.client.direct().seekToEnd(unfetched);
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

    /** The client has been sought in a partition that has given workers no record yet. */
    private void startsAt(TopicPartition id, long target) {
        pump.assignment.ignoreCommitOf(id);
        shared.update(scheduler -> scheduler.buffer.partitions(List.of(id)).forEach(partition -> {
            partition.offsets.sought(target);
            partition.awaitsFetchAfterSeek = true;
        }));
    }
}
