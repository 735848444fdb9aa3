package io.github.kafkawatchdog.internal.offsets;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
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

    void inherit(TopicPartition partition, OffsetAndMetadata commit) {
        if (CommitMetadata.decode(partition, commit) != null) {
            leftByWorkers.put(partition, commit.offset());
        }
    }

    /** From now on a seek means what it says: a record has been fetched, or an end or a time has been looked up. */
    public void trustSeeks(Collection<TopicPartition> partitions) {
        partitions.forEach(leftByWorkers::remove);
    }

    /** Returns the group's offset if a seek to this target must go there instead, and otherwise null. */
    @Nullable
    Long limit(TopicPartition partition, long target) {
        Long committed = leftByWorkers.get(partition);
        if (committed == null || target < committed) {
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
    Commit mark(Commit commit) {
        if (markedUntil.isEmpty()) {
            return commit;
        }
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>(commit.offsets());
        offsets.replaceAll((partition, offset) -> offset.offset() < markedUntil.getOrDefault(partition, 0L)
                        && CommitMetadata.decode(partition, offset) == null
                ? new OffsetAndMetadata(
                        offset.offset(),
                        offset.leaderEpoch(),
                        CommitMetadata.listingNothing(offset.offset()).encode(partition, offset.offset()))
                : offset);
        return new Commit(offsets, commit.leftOut());
    }

    void forget(Collection<TopicPartition> partitions) {
        trustSeeks(partitions);
        partitions.forEach(markedUntil::remove);
    }

    void clear() {
        leftByWorkers.clear();
        markedUntil.clear();
    }
}
