package io.github.kafkawatchdog.internal.workers;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the scheduler's partitions and the client's in step: which are assigned, paused and fetched, and where each stands.
 * Used on the pump's thread, except that any thread may read the two volatile sets.
 */
final class Assignment<K, V> {

    private static final Duration LOOK_UP_TIMEOUT = Duration.ofSeconds(2);

    volatile Set<TopicPartition> assigned = Set.of();

    /** By the application. The pump's own pauses are hidden. */
    volatile Set<TopicPartition> paused = Set.of();

    private final PumpClient<K, V> client;
    private final SharedScheduler<K, V> shared;

    /** New partitions whose commit has not been read. They are not fetched until it has, or they are sought. */
    private final Set<TopicPartition> awaitingCommittedOffset = new HashSet<>();

    Assignment(PumpClient<K, V> client, SharedScheduler<K, V> shared) {
        this.client = client;
        this.shared = shared;
    }

    void add(Collection<TopicPartition> partitions) {
        partitions.stream().filter(id -> !assigned.contains(id)).forEach(awaitingCommittedOffset::add);
        shared.update(scheduler -> {
            partitions.forEach(scheduler.buffer::assign);
            publish(scheduler.buffer);
        });
    }

    void remove(Collection<TopicPartition> partitions) {
        partitions.forEach(awaitingCommittedOffset::remove);
        shared.update(scheduler -> {
            queues(scheduler, partitions).forEach(scheduler::remove);
            publish(scheduler.buffer);
        });
    }

    private void publish(RecordBuffer<K, V> buffer) {
        assigned = buffer.assignment();
        paused = buffer.partitions().stream()
                .filter(partition -> partition.paused)
                .map(partition -> partition.id)
                .collect(Collectors.toUnmodifiableSet());
    }

    /** Those of these partitions that are assigned. */
    static <K, V> Set<PartitionQueue<K, V>> queues(Scheduler<K, V> scheduler, Collection<TopicPartition> partitions) {
        return partitions.stream()
                .map(scheduler.buffer::partition)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
    }

    boolean hasUnreadCommits() {
        return !awaitingCommittedOffset.isEmpty();
    }

    /** Learns what the last owners finished. If the broker is slow to say, the next call asks again. */
    void readCommits() {
        if (awaitingCommittedOffset.isEmpty()) {
            return;
        }
        Map<TopicPartition, @Nullable OffsetAndMetadata> commits;
        try {
            commits = client.callIgnoringWakeups(
                    it -> it.committed(Set.copyOf(awaitingCommittedOffset), LOOK_UP_TIMEOUT));
        } catch (TimeoutException notYet) {
            return;
        }
        shared.update(scheduler -> queues(scheduler, awaitingCommittedOffset).forEach(partition -> {
            OffsetAndMetadata committed = commits.get(partition.id);
            if (committed != null) {
                partition.offsets.inherit(committed);
            }
        }));
        awaitingCommittedOffset.clear();
    }

    /** Pauses the client for partitions that have no room, and resumes it for those that have room again. */
    void adjustFetching() {
        List<TopicPartition> toPause = new ArrayList<>();
        List<TopicPartition> toResume = new ArrayList<>();
        shared.update(scheduler -> {
            for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
                boolean pause = awaitingCommittedOffset.contains(partition.id) || !scheduler.buffer.mayFetch(partition);
                if (!partition.paused && pause != partition.fetchPaused) {
                    partition.fetchPaused = pause;
                    (pause ? toPause : toResume).add(partition.id);
                }
            }
        });
        if (!toPause.isEmpty()) {
            client.direct().pause(toPause);
        }
        if (!toResume.isEmpty()) {
            client.direct().resume(toResume);
        }
    }

    void pause(Collection<TopicPartition> partitions) {
        client.direct().pause(partitions);
        shared.update(scheduler -> {
            for (PartitionQueue<K, V> partition : queues(scheduler, partitions)) {
                partition.paused = true;
                scheduler.reclaim(partition);
            }
            publish(scheduler.buffer);
        });
    }

    void resume(Collection<TopicPartition> partitions) {
        client.direct().resume(partitions);
        shared.update(scheduler -> {
            for (PartitionQueue<K, V> partition : queues(scheduler, partitions)) {
                partition.paused = false;
                partition.fetchPaused = false;
                scheduler.buffer.enterRotation(partition);
            }
            publish(scheduler.buffer);
        });
        adjustFetching();
    }

    /** Follows a seek of the client, and moves that back if it would pass over records that are still due. */
    void onSeek(TopicPartition id, Seeks.Origin origin, long target) {
        awaitingCommittedOffset.remove(id);
        long[] position = {target};
        shared.update(scheduler -> queues(scheduler, List.of(id))
                .forEach(partition -> position[0] = scheduler.seeks.apply(partition, origin, target)));
        if (position[0] != target) {
            client.direct().seek(id, position[0]);
        }
    }

    /** The first unfinished offset, so that a caller who stores it loses nothing. Just after a seek, the seek's target. */
    @Nullable
    Long position(TopicPartition id) {
        long first = shared.read(scheduler -> {
            PartitionQueue<K, V> partition = scheduler.buffer.partition(id);
            return partition != null && !partition.awaitingFetchAfterSeek ? partition.offsets.firstUnfinished() : -1;
        });
        return first >= 0 ? first : null;
    }

    int unfinished(TopicPartition id) {
        return shared.read(scheduler -> {
            PartitionQueue<K, V> partition = scheduler.buffer.partition(id);
            return partition != null ? partition.unfinished() : 0;
        });
    }

    /** Moves the commit of each partition that has nothing left to do up to the client's position. */
    void advancePastMarkers() {
        List<PartitionQueue<K, V>> idle = shared.read(scheduler -> scheduler.buffer.partitions().stream()
                .filter(partition -> partition.unfinished() == 0 && !partition.awaitingFetchAfterSeek)
                .toList());
        for (PartitionQueue<K, V> partition : idle) {
            try {
                long position = client.callIgnoringWakeups(it -> it.position(partition.id, Duration.ZERO));
                shared.update(scheduler -> partition.offsets.advanceTo(position));
            } catch (TimeoutException unknownAsYet) {
                // The next empty poll tries again.
            }
        }
    }
}
