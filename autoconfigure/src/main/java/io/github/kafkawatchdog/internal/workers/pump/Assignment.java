package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.offsets.SeeksAtAssignment;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.Scheduler;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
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
 * Keeps the scheduler's partitions and the client's in step: which are assigned and fetched, and where each stands. Used on
 * the pump's thread, except that any thread may read what is volatile.
 */
public final class Assignment<K, V> {

    private static final Duration LOOK_UP_TIMEOUT = Duration.ofSeconds(2);

    public volatile Set<TopicPartition> assigned = Set.of();

    public final SeeksAtAssignment seeks = new SeeksAtAssignment();

    private final PumpClient<K, V> client;
    private final SharedScheduler<K, V> shared;
    private final Ticker ticker;

    /** New partitions whose commit has not been read. They are not fetched until it has, or they are sought. */
    private final Set<TopicPartition> awaitingCommittedOffset = new HashSet<>();

    /** Commits that the broker refused since it knew no such topic, until it is known which topic that was. */
    private final Map<TopicPartition, OffsetAndMetadata> refused = new HashMap<>();

    /** Not fetched before the next round: the container has yet to make the seeks that its listener has queued for them. */
    private final Set<TopicPartition> newPartitions = new HashSet<>();

    private final Set<TopicPartition> lost = new HashSet<>();

    /** Those for which the group has been known to have an offset. */
    final Set<TopicPartition> inGroup = new HashSet<>();

    Assignment(PumpClient<K, V> client, SharedScheduler<K, V> shared, Ticker ticker) {
        this.client = client;
        this.shared = shared;
        this.ticker = ticker;
    }

    /** Drops first what is left of an earlier assignment whose revocation ended in an exception. */
    public void add(Collection<TopicPartition> partitions) {
        remove(leaving().stream().filter(partitions::contains).toList());
        List<TopicPartition> added =
                partitions.stream().filter(id -> !assigned.contains(id)).toList();
        awaitingCommittedOffset.addAll(added);
        newPartitions.addAll(added);
        shared.update(scheduler -> {
            partitions.forEach(scheduler.buffer::assign);
            publish(scheduler);
        });
    }

    void remove(Collection<TopicPartition> partitions) {
        for (TopicPartition id : partitions) {
            awaitingCommittedOffset.remove(id);
            refused.remove(id);
            lost.remove(id);
            inGroup.remove(id);
        }
        seeks.forget(partitions);
        shared.update(scheduler -> {
            scheduler.buffer.partitions(partitions).forEach(scheduler::remove);
            publish(scheduler);
        });
    }

    private void publish(Scheduler<K, V> scheduler) {
        assigned = scheduler.buffer.partitions().stream().map(it -> it.id).collect(Collectors.toUnmodifiableSet());
    }

    private List<TopicPartition> leaving() {
        return shared.read(scheduler -> scheduler.buffer.partitions().stream()
                .filter(partition -> partition.leaving)
                .map(partition -> partition.id)
                .toList());
    }

    /** After a revocation's callback has thrown, the client may have given the partitions up, or may have kept them. */
    void followClient() {
        List<TopicPartition> leaving = leaving();
        Set<TopicPartition> clients = client.direct().assignment();
        remove(leaving.stream().filter(id -> !clients.contains(id)).toList());
        shared.update(scheduler -> scheduler.buffer.partitions(leaving).forEach(scheduler::keep));
    }

    boolean hasNewPartitions() {
        return !newPartitions.isEmpty();
    }

    void roundBegins() {
        newPartitions.clear();
    }

    boolean isCommitRead(TopicPartition id) {
        return !awaitingCommittedOffset.contains(id);
    }

    boolean hasUnreadCommits() {
        return !awaitingCommittedOffset.isEmpty() || !refused.isEmpty();
    }

    /** Learns what the last owners finished. If the broker is slow to say, the next call asks again. */
    void readCommits() {
        try {
            if (!awaitingCommittedOffset.isEmpty()) {
                inherit(client.callIgnoringWakeups(
                        it -> it.committed(Set.copyOf(awaitingCommittedOffset), LOOK_UP_TIMEOUT)));
            }
            if (!refused.isEmpty()) {
                restartDeleted(
                        client.callIgnoringWakeups(it -> it.committed(Set.copyOf(refused.keySet()), LOOK_UP_TIMEOUT)));
            }
        } catch (TimeoutException notYet) {
            // Asked again at the next round.
        }
    }

    /** As {@link #readCommits}, for a caller that cannot go on without this partition's. */
    void awaitCommitOf(TopicPartition id) {
        if (awaitingCommittedOffset.contains(id)) {
            inherit(client.call(it -> it.committed(Set.copyOf(awaitingCommittedOffset))));
        }
    }

    private void inherit(Map<TopicPartition, @Nullable OffsetAndMetadata> commits) {
        shared.update(scheduler -> scheduler
                .buffer
                .partitions(awaitingCommittedOffset)
                .forEach(partition -> {
                    OffsetAndMetadata committed = commits.get(partition.id);
                    if (committed != null) {
                        partition.offsets.inherit(committed);
                        seeks.inherit(partition.id, committed);
                        inGroup.add(partition.id);
                    }
                }));
        awaitingCommittedOffset.clear();
    }

    /** The client has been sought, so that what the last owner finished no longer counts. */
    void ignoreCommitOf(TopicPartition id) {
        awaitingCommittedOffset.remove(id);
    }

    void topicUnknown(Map<TopicPartition, OffsetAndMetadata> offsets) {
        refused.putAll(offsets);
        refused.keySet().retainAll(assigned);
    }

    /** Nothing more is committed for these: a broker takes a member's commit for any partition. */
    void markLost(Collection<TopicPartition> partitions) {
        lost.addAll(partitions);
    }

    boolean mayCommit(TopicPartition id) {
        return !refused.containsKey(id) && !lost.contains(id);
    }

    /**
     * The broker took the offsets of the topics that it has. What was fetched of the others says nothing of a new topic of
     * that name, so they begin again, where the group is or at the new topic's first record.
     */
    private void restartDeleted(Map<TopicPartition, @Nullable OffsetAndMetadata> commits) {
        Map<TopicPartition, OffsetAndMetadata> sent = Map.copyOf(refused);
        refused.clear();
        sent.forEach((id, offset) -> {
            OffsetAndMetadata committed = commits.get(id);
            if (committed != null && committed.offset() == offset.offset()) {
                return;
            }
            shared.update(
                    scheduler -> scheduler.buffer.partitions(List.of(id)).forEach(old -> restart(scheduler, old)));
            awaitingCommittedOffset.add(id);
            inGroup.remove(id);
            if (committed != null) {
                client.direct().seek(id, committed.offset());
            } else {
                client.direct().seekToBeginning(List.of(id));
            }
        });
    }

    private void restart(Scheduler<K, V> scheduler, PartitionQueue<K, V> old) {
        boolean paused = old.paused;
        boolean fetchPaused = old.fetchPaused;
        boolean leaving = old.leaving;
        scheduler.remove(old);
        scheduler.buffer.assign(old.id);
        PartitionQueue<K, V> fresh = Objects.requireNonNull(scheduler.buffer.partition(old.id));
        fresh.paused = paused;
        fresh.fetchPaused = fetchPaused;
        fresh.leaving = leaving;
    }

    /** A decorator of the client may have dropped a poll's records as it threw, so they are fetched again. */
    void refetchLastPoll() {
        shared.update(scheduler -> scheduler.buffer.partitions().forEach(partition -> {
            boolean startsAtCommit = !partition.fetched && !partition.awaitsFetchAfterSeek;
            partition.clientSeek = startsAtCommit ? partition.offsets.resumeOffset() : partition.position;
        }));
    }

    /** Makes the seeks that are due, and pauses the client for just those partitions that may not be fetched. */
    void adjustFetching() {
        Map<TopicPartition, Long> toSeek = new HashMap<>();
        List<TopicPartition> toPause = new ArrayList<>();
        List<TopicPartition> toResume = new ArrayList<>();
        boolean stopped = shared.isStopped();
        shared.update(scheduler -> {
            boolean idle = scheduler.handOuts.areIdle(ticker.nanos());
            for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
                if (partition.clientSeek != PartitionQueue.NOWHERE) {
                    toSeek.put(partition.id, partition.clientSeek);
                    partition.clientSeek = PartitionQueue.NOWHERE;
                }
                boolean pause = stopped
                        || partition.paused
                        || newPartitions.contains(partition.id)
                        || awaitingCommittedOffset.contains(partition.id)
                        || !scheduler.memory.mayFetch(partition, idle);
                if (pause != partition.fetchPaused) {
                    partition.fetchPaused = pause;
                    (pause ? toPause : toResume).add(partition.id);
                }
            }
        });
        toSeek.forEach(client.direct()::seek);
        if (!toPause.isEmpty()) {
            client.direct().pause(toPause);
        }
        if (!toResume.isEmpty()) {
            client.direct().resume(toResume);
        }
    }

    /** The application's pause or resume, from any thread. The client follows at the pump's next round. */
    public void setPaused(Collection<TopicPartition> partitions, boolean paused) {
        requireAssigned(partitions);
        shared.update(scheduler -> scheduler.buffer.partitions(partitions).forEach(partition -> {
            partition.paused = paused;
            scheduler.reclaim(partition);
        }));
    }

    /** Those that the application has paused. The pump's own pauses are hidden. Any thread may ask. */
    public Set<TopicPartition> paused() {
        return shared.read(scheduler -> scheduler.buffer.partitions().stream()
                .filter(partition -> partition.paused)
                .map(partition -> partition.id)
                .collect(Collectors.toUnmodifiableSet()));
    }

    /** Throws what the client would. Any thread may ask. */
    public void requireAssigned(Collection<TopicPartition> partitions) {
        for (TopicPartition id : partitions) {
            if (!assigned.contains(id)) {
                throw new IllegalStateException("No current assignment for partition " + id);
            }
        }
    }

    /** The first unfinished offset, so that a caller who stores it loses nothing, or null if the client knows better. */
    @Nullable
    Long position(TopicPartition id) {
        long position = shared.read(scheduler -> {
            PartitionQueue<K, V> partition = scheduler.buffer.partition(id);
            return partition != null ? scheduler.seeks.position(partition) : PartitionQueue.NOWHERE;
        });
        return position >= 0 ? position : null;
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
                .filter(partition -> partition.unfinished() == 0 && !partition.awaitsFetchAfterSeek)
                .toList());
        for (PartitionQueue<K, V> partition : idle) {
            try {
                long position = client.callIgnoringWakeups(it -> it.position(partition.id, Duration.ZERO));
                shared.update(scheduler -> {
                    if (!partition.awaitsFetchAfterSeek) {
                        partition.offsets.advanceTo(position);
                    }
                });
            } catch (TimeoutException unknownAsYet) {
                // The next empty poll tries again.
            }
        }
    }
}
