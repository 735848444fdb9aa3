package io.github.kafkawatchdog.internal.offsets;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import java.util.function.ToLongFunction;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a seek from passing what workers left unfinished, in either engine. An application that stores the highest offset
 * that it has handled seeks there when it gets a partition. If workers ran that partition's keys side by side, its commit
 * has their metadata, and until its first record is fetched such a seek, or a commit of that offset, goes no further
 * than the commit.
 *
 * <p>It keeps an entry for an assigned partition, or one whose offsets were looked up, until that gives a record or goes.
 */
public final class SeeksAtAssignment {

    private static final long ANY_OFFSET = -1;

    /** The group's commit, where it has workers' metadata. */
    private final Map<TopicPartition, OffsetAndMetadata> leftByWorkers = new ConcurrentHashMap<>();

    /** Those of its partitions that the application has moved on purpose, and whose commits then mean what they say. */
    private final Set<TopicPartition> moved = ConcurrentHashMap.newKeySet();

    /** Where a seek may go without being taken for one to a stored offset. */
    private final Map<TopicPartition, Long> explained = new ConcurrentHashMap<>();

    /** The application's own offset. Until the commit has passed it, the next owner must not trust that either. */
    private final Map<TopicPartition, Long> markedUntil = new ConcurrentHashMap<>();

    /** Takes the group's commit for a new partition. */
    public void inherit(TopicPartition partition, OffsetAndMetadata commit) {
        if (CommitMetadata.decode(partition, commit) != null) {
            leftByWorkers.put(partition, commit);
        }
    }

    /** The application may have to seek past what the client cannot return. */
    public void pollFailed(RuntimeException failure) {
        if (failure instanceof RecordDeserializationException unreadable) {
            explained.put(unreadable.topicPartition(), ANY_OFFSET);
        } else if (failure instanceof InvalidOffsetException invalid) {
            invalid.partitions().forEach(partition -> explained.put(partition, ANY_OFFSET));
        }
    }

    /**
     * Takes a call that the client has answered. The offset for a time explains a seek to it, and so does the container's
     * look at an end, for a seek relative to that. The application's own look may only be to clamp its stored offset.
     */
    public void answered(String method, @Nullable Object answer, BooleanSupplier isContainersOwnCall) {
        boolean ends = method.equals("beginningOffsets") || method.equals("endOffsets");
        if (answer instanceof Map<?, ?> offsets
                && (method.equals("offsetsForTimes") || (ends && isContainersOwnCall.getAsBoolean()))) {
            offsets.forEach((partition, found) -> {
                if (found != null) {
                    explained.put(
                            (TopicPartition) partition,
                            found instanceof OffsetAndTimestamp time ? time.offset() : ANY_OFFSET);
                }
            });
        }
    }

    /** Takes a seek, and returns whether it may be to a stored offset. */
    public boolean mayBeToAStoredOffset(TopicPartition partition, long target) {
        if (explained.remove(partition, ANY_OFFSET) || Objects.equals(explained.get(partition), target)) {
            movedOnPurpose(partition);
            return false;
        }
        return true;
    }

    /** Takes a seek to the end, or one that is explained. */
    public void movedOnPurpose(TopicPartition partition) {
        if (leftByWorkers.containsKey(partition)) {
            moved.add(partition);
        }
    }

    /** Returns the group's commit if a seek to this stored offset must go there instead, and otherwise null. */
    public @Nullable OffsetAndMetadata limit(
            TopicPartition partition, long target, java.util.function.Consumer<String> warn) {
        OffsetAndMetadata committed = leftByWorkers.get(partition);
        if (committed == null || target < committed.offset()) {
            return null;
        } else if (target > committed.offset()) {
            warn.accept(
                    ("The seek to %s@%d, before the partition's first record, goes to the committed offset %d instead: workers"
                                    + " may have left records between the two unfinished. Those known to have finished are not repeated.")
                            .formatted(partition, target, committed.offset()));
        }
        moved.remove(partition);
        markedUntil.merge(partition, target, Math::max);
        return committed;
    }

    /** Whether a commit of the application's for this partition may be of a stored offset that passes unfinished records. */
    public boolean limitsCommits(TopicPartition partition) {
        return leftByWorkers.containsKey(partition) && !moved.contains(partition);
    }

    /** Returns what to commit in the place of these offsets, given the application's position in a partition, or -1. */
    Map<TopicPartition, OffsetAndMetadata> limit(
            Map<TopicPartition, OffsetAndMetadata> commit, ToLongFunction<TopicPartition> positions) {
        if (leftByWorkers.isEmpty() && markedUntil.isEmpty()) {
            return commit;
        }
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>(commit);
        offsets.replaceAll((partition, asked) -> {
            if (limitsCommits(partition)) {
                return Objects.requireNonNullElse(limit(partition, asked.offset(), warning -> {}), asked);
            }
            long position = hasLimited(partition, asked.offset()) && !moved.contains(partition)
                    ? positions.applyAsLong(partition)
                    : -1;
            return position >= 0 && position < asked.offset() ? new OffsetAndMetadata(position) : asked;
        });
        return offsets;
    }

    /** A rebalance listener may repeat its seek or commit for the partitions that it keeps. */
    boolean hasLimited(TopicPartition partition, long target) {
        return Objects.equals(markedUntil.get(partition), target);
    }

    /** The partition has given a record, so from now on a seek means what it says. */
    public void fetched(TopicPartition partition) {
        leftByWorkers.remove(partition);
        moved.remove(partition);
        explained.remove(partition);
    }

    boolean isMarking() {
        return !markedUntil.isEmpty();
    }

    /** Gives metadata to the offsets that are still below the application's own. Workers do that themselves. */
    Map<TopicPartition, OffsetAndMetadata> mark(Map<TopicPartition, OffsetAndMetadata> commit) {
        if (markedUntil.isEmpty()) {
            return commit;
        }
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>(commit);
        offsets.replaceAll((partition, offset) -> offset.offset() < markedUntil.getOrDefault(partition, 0L)
                        && CommitMetadata.decode(partition, offset) == null
                ? new OffsetAndMetadata(
                        offset.offset(),
                        offset.leaderEpoch(),
                        CommitMetadata.listingNothing(offset.offset()).encode(partition, offset.offset()))
                : offset);
        return offsets;
    }

    public void forget(Collection<TopicPartition> partitions) {
        partitions.forEach(this::fetched);
        partitions.forEach(markedUntil::remove);
    }

    void clear() {
        leftByWorkers.clear();
        moved.clear();
        explained.clear();
        markedUntil.clear();
    }
}
