package io.github.kafkawatchdog.internal.offsets;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.InvalidOffsetException;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a consumer without workers from seeking past what workers left unfinished. An application that stores the highest
 * offset that it has handled seeks there when it gets a partition, and workers may have left earlier records behind.
 *
 * <p>It keeps one entry for each assigned partition at most.
 */
public final class SeeksAtAssignment {

    /** The group's offset, for partitions whose commit has workers' metadata and that have given no record yet. */
    private final Map<TopicPartition, Long> leftByWorkers = new ConcurrentHashMap<>();

    /** The application's own offset. Until the commit has passed it, the next owner must not trust that either. */
    private final Map<TopicPartition, Long> markedUntil = new ConcurrentHashMap<>();

    private final Map<TopicPartition, Long> forTimes = new ConcurrentHashMap<>();

    void inherit(TopicPartition partition, OffsetAndMetadata commit) {
        if (CommitMetadata.decode(partition, commit) != null) {
            leftByWorkers.put(partition, commit.offset());
        }
    }

    /** The application may have to seek past what the client cannot return. */
    public void pollFailed(RuntimeException failure) {
        if (failure instanceof RecordDeserializationException unreadable) {
            trustSeeks(List.of(unreadable.topicPartition()));
        } else if (failure instanceof InvalidOffsetException invalid) {
            trustSeeks(invalid.partitions());
        }
    }

    /**
     * Takes the answer to a question about offsets, and returns the seeks that it makes deliberate: to the offset for a time.
     * An application's look at the end does not count, since it may only be clamping its stored offset.
     */
    public static Map<TopicPartition, Long> offsetsForTimes(@Nullable Object answer) {
        Map<TopicPartition, Long> offsets = new HashMap<>();
        if (answer instanceof Map<?, ?> byPartition) {
            byPartition.forEach((partition, found) -> {
                if (found instanceof OffsetAndTimestamp time) {
                    offsets.put((TopicPartition) partition, time.offset());
                }
            });
        }
        return offsets;
    }

    public void lookedUpTimes(@Nullable Object answer) {
        forTimes.putAll(offsetsForTimes(answer));
        forTimes.keySet().retainAll(leftByWorkers.keySet());
    }

    boolean isMarking() {
        return !markedUntil.isEmpty();
    }

    /** From now on a seek means what it says. */
    public void trustSeeks(Collection<TopicPartition> partitions) {
        partitions.forEach(leftByWorkers::remove);
    }

    /** Returns the group's offset if a seek to this target must go there instead, and otherwise null. */
    @Nullable
    Long limit(TopicPartition partition, long target) {
        Long committed = leftByWorkers.get(partition);
        if (committed == null || target < committed || Objects.equals(forTimes.get(partition), target)) {
            return null;
        }
        markedUntil.put(partition, target);
        return committed;
    }

    /** The line for the log, in either engine. */
    public static String warning(TopicPartition partition, long target, long committed) {
        return ("The seek to %s@%d at its assignment goes to the committed offset %d instead: workers may have left records"
                        + " between the two unfinished. Those known to have finished are not repeated.")
                .formatted(partition, target, committed);
    }

    /** Gives metadata to the offsets that are still below the application's own. */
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

    void forget(Collection<TopicPartition> partitions) {
        trustSeeks(partitions);
        partitions.forEach(markedUntil::remove);
        partitions.forEach(forTimes::remove);
    }

    void clear() {
        leftByWorkers.clear();
        markedUntil.clear();
        forTimes.clear();
    }
}
