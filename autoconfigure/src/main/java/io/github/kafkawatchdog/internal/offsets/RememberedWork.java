package io.github.kafkawatchdog.internal.offsets;

import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.Wakeups;
import io.github.kafkawatchdog.report.Dispatch;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.jspecify.annotations.Nullable;

/**
 * Reads what workers have left in the commit metadata of new partitions. A protected consumer skips those records, and
 * one that is only observed warns that it will repeat them. The workers' pump reads the metadata itself.
 *
 * <p>For the consumer's thread, except {@link #count}. It keeps one entry for each assigned partition at most.
 */
public final class RememberedWork {

    public final SeeksAtAssignment atAssignment = new SeeksAtAssignment();

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;
    private final ConsumerContext context;
    private final Set<TopicPartition> unread = new HashSet<>();

    /** How many finished records the group's commit lists, for each partition where it lists any. */
    private final Map<TopicPartition, Long> counts = new ConcurrentHashMap<>();

    /** False only if no partition has {@link FinishedRecords} in the tracker. */
    private boolean skipping;

    public RememberedWork(Consumer<?, ?> client, OffsetTracker offsets, ConsumerContext context) {
        this.client = client;
        this.offsets = offsets;
        this.context = context;
    }

    /** These partitions will start at their committed offsets, unless they are sought first. */
    public void assigned(Collection<TopicPartition> partitions) {
        unread.addAll(partitions);
    }

    /** Asks the group about the new partitions. If it does not answer in time, the next call asks again. */
    public void read() {
        if (unread.isEmpty()) {
            return;
        }
        Set<TopicPartition> asked = Set.copyOf(unread);
        try {
            Duration timeout = StartOffsetCommitter.timeout(context.plan());
            Map<TopicPartition, OffsetAndMetadata> commits =
                    Wakeups.deferring(client, () -> client.committed(asked, timeout));
            unread.clear();
            asked.forEach(partition -> inherit(partition, commits.get(partition)));
        } catch (RetriableException notNow) {
            // Until the group answers, the client has no position to fetch from either.
        } catch (RuntimeException noAnswer) {
            // A consumer without a group, for one. At worst, finished records are repeated.
            unread.clear();
        }
    }

    private void inherit(TopicPartition partition, @Nullable OffsetAndMetadata commit) {
        if (commit != null && context.plan().dispatch() != Dispatch.OBSERVED) {
            atAssignment.inherit(partition, commit);
        }
        FinishedRecords finished = FinishedRecords.of(partition, commit);
        if (finished == null) {
            return;
        }
        counts.put(partition, finished.count());
        if (context.plan().dispatch() != Dispatch.OBSERVED) {
            offsets.with(partition, entry -> entry.finished = finished);
            skipping = true;
        } else {
            warnOfRepeats(partition, finished.count());
        }
    }

    /** Call it when the plan has changed. */
    public void followPlan() {
        if (context.plan().dispatch() == Dispatch.OBSERVED) {
            offsets.collect(entry -> {
                        FinishedRecords finished = entry.finished;
                        entry.finished = null;
                        return finished;
                    })
                    .forEach((partition, finished) -> warnOfRepeats(partition, finished.count()));
        }
    }

    private void warnOfRepeats(TopicPartition partition, long count) {
        context.observer()
                .warning(("Up to %d records of %s that workers have finished will be handled again, because this"
                                + " consumer is only observed (%s). A protected consumer skips them.")
                        .formatted(count, partition, context.plan().why()));
    }

    /** Returns those of a partition's newly fetched records that are still to be handled: usually the same list. */
    public <K, V> List<ConsumerRecord<K, V>> unfinished(TopicPartition partition, List<ConsumerRecord<K, V>> fetched) {
        if (!unread.isEmpty() && unread.contains(partition)) {
            read();
            unread.remove(partition);
        }
        atAssignment.fetched(partition);
        return !skipping
                ? fetched
                : offsets.with(partition, entry -> {
                    List<ConsumerRecord<K, V>> unfinished =
                            entry.finished != null ? entry.finished.filter(fetched) : null;
                    entry.finished = unfinished != null ? entry.finished : null;
                    return unfinished != null ? unfinished : fetched;
                });
    }

    /** Whether a commit may need metadata, which the client's own would not have. */
    boolean hasMetadataToCommit() {
        return skipping || atAssignment.isMarking();
    }

    /** Returns the commits that move the group's offsets past skipped records. Call it between two batches. */
    Map<TopicPartition, OffsetAndMetadata> pastSkipped() {
        skipping = skipping && !offsets.collect(entry -> entry.finished).isEmpty();
        return skipping ? atAssignment.mark(offsets.collect(this::pastSkipped)) : Map.of();
    }

    private @Nullable OffsetAndMetadata pastSkipped(PartitionOffsets entry) {
        FinishedRecords finished = entry.finished;
        if (finished == null) {
            return null;
        } else if (context.plan().commitsBypassProxy()) {
            // Such commits are not seen here. They follow the application's position.
            entry.finished =
                    entry.next() == PartitionOffsets.NONE || finished.committed(entry.next()) ? finished : null;
            return null;
        }
        OffsetAndMetadata skipped = finished.commitAtSkipped();
        return skipped != null ? entry.sendIfAllConfirmed(skipped) : null;
    }

    /** The group has taken these commits. The answer can come after a partition has gone. */
    void committed(Map<TopicPartition, OffsetAndMetadata> commits, Supplier<Set<TopicPartition>> assignment) {
        commits.forEach((partition, commit) -> {
            FinishedRecords finished = FinishedRecords.of(partition, commit);
            if (finished != null && assignment.get().contains(partition)) {
                counts.put(partition, finished.count());
            } else {
                counts.remove(partition);
            }
        });
    }

    /** Returns true, having left the client where it must be, if this seek could pass what workers left unfinished. */
    public boolean replacesSeek(TopicPartition partition, long target, LongSupplier position) {
        if (!limitsSeeks(partition) || !atAssignment.mayBeToAStoredOffset(partition, target)) {
            return false;
        } else if (unread.contains(partition)) {
            read();
        }
        if (unread.contains(partition) && context.plan().traits().container()) {
            // If the group does not answer this either, the seek throws and the partition starts at its commit.
            inherit(
                    partition,
                    Wakeups.deferring(client, () -> client.committed(Set.of(partition)))
                            .get(partition));
            unread.remove(partition);
        }
        OffsetAndMetadata committed = atAssignment.limit(partition, target, context.observer()::warning);
        if (committed == null) {
            return atAssignment.hasLimited(partition, target) && position.getAsLong() < target;
        }
        client.seek(partition, committed.offset());
        // An earlier seek has set it aside.
        inherit(partition, committed);
        return true;
    }

    /** The application has chosen where the partition starts. A seek to a stored offset may follow, and must know the commit. */
    public void sought(TopicPartition partition) {
        if (unread.contains(partition) && limitsSeeks(partition)) {
            read();
        }
        unread.remove(partition);
    }

    private boolean limitsSeeks(TopicPartition partition) {
        return context.plan().dispatch() != Dispatch.OBSERVED
                && !context.owner().hasInitialOffset(partition);
    }

    public void forget(Collection<TopicPartition> partitions) {
        partitions.forEach(unread::remove);
        partitions.forEach(counts::remove);
        atAssignment.forget(partitions);
    }

    public void clear() {
        unread.clear();
        counts.clear();
        atAssignment.clear();
    }

    /** How many finished records the group's commits list beyond their offsets. Any thread may ask. */
    public long count() {
        // Auto-commit and transactions overwrite the metadata unseen, and keep none of it.
        return context.plan().commitsBypassProxy()
                ? 0
                : counts.values().stream().mapToLong(Long::longValue).sum();
    }
}
