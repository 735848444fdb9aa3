package io.github.kafkawatchdog.internal.offsets;

import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.Wakeups;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker.Start;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.BiFunction;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Commits where a newly assigned partition starts. Each such commit first reads the group's offset, and only ever moves
 * it forward. None throws, other than a wakeup where that is said.
 */
public final class StartOffsetCommitter {

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(2);

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;
    private final RememberedWork remembered;
    private final ConsumerContext context;
    private final Duration timeout;

    public StartOffsetCommitter(
            Consumer<?, ?> client, OffsetTracker offsets, RememberedWork remembered, ConsumerContext context) {
        this.remembered = remembered;
        this.client = client;
        this.offsets = offsets;
        this.context = context;
        this.timeout = timeout(context.plan());
    }

    /** How long the watchdog waits for the group, where the application has asked nothing of it. */
    static Duration timeout(Plan plan) {
        return Collections.min(List.of(LONGEST_WAIT, plan.client().interval().dividedBy(8)));
    }

    /**
     * Returns whether a restart would fetch these partitions' records again, so that some of them may be held.
     *
     * <p>Under {@code auto.offset.reset=latest}, it would not where the group has no offset, or one that retention has
     * passed. The first record fetched is then committed as the offset. Not so for an application that has never
     * committed: it may never do so, and would replay from there at every start.
     */
    public boolean makeResumable(Collection<TopicPartition> fetched) {
        ClientSettings settings = context.plan().client();
        Map<TopicPartition, Start> starts =
                settings.skipsWithoutOffset() ? offsets.withoutStartOffset(fetched) : Map.of();
        if (starts.isEmpty()) {
            return true;
        }
        boolean commits = applicationCommits();
        if (!commits) {
            // One that seeks before it reads has its own way to find its place.
            starts.values().removeIf(Start::soughtFirst);
            if (starts.isEmpty() || starts.values().stream().anyMatch(Start::knownMissing)) {
                return starts.isEmpty();
            }
        }
        try {
            Wakeups.runDeferring(
                    client,
                    () -> commit(
                            starts.keySet(),
                            (partition, committed) -> startOffset(
                                    partition, Objects.requireNonNull(starts.get(partition)), committed, commits)));
        } catch (KafkaException notNow) {
            return false;
        }
        return offsets.withoutStartOffset(starts.keySet()).isEmpty();
    }

    private boolean applicationCommits() {
        return context.plan().client().autoCommit() || context.owner().commitsByItself() || offsets.hasCommitted();
    }

    private @Nullable OffsetAndMetadata startOffset(
            TopicPartition partition, Start start, @Nullable OffsetAndMetadata committed, boolean commits) {
        if (commits && (committed == null || (committed.offset() < start.offset() && !start.soughtFirst()))) {
            return new OffsetAndMetadata(start.offset());
        }
        offsets.startOffsetIs(partition, committed != null ? StartOffset.PRESENT : StartOffset.MISSING);
        return null;
    }

    /**
     * Does for the application what its assigned callback may, while that callback waits for a long call to end. Were a
     * partition without an offset to move on first, its next owner would skip all that was written in between.
     *
     * @return whether it is done; if not, it is worth another try
     * @throws WakeupException as the client does
     */
    public boolean commitFirstPositions(Set<TopicPartition> assigned) {
        boolean couldSkip = context.plan().client().skipsWithoutOffset() && applicationCommits();
        if (!couldSkip && !context.owner().commitsOnAssignment()) {
            return true;
        }
        try {
            commit(
                    assigned,
                    (partition, committed) ->
                            committed == null ? new OffsetAndMetadata(client.position(partition, timeout)) : null);
            return true;
        } catch (WakeupException wakeup) {
            throw wakeup;
        } catch (KafkaException notNow) {
            // A rebalance or a slow broker. Anything worse comes out of the next poll too.
            return false;
        }
    }

    /** Commits what {@code choose} makes of each partition and the group's offset, and returns what was sent. */
    Map<TopicPartition, OffsetAndMetadata> commit(
            Set<TopicPartition> partitions,
            BiFunction<TopicPartition, @Nullable OffsetAndMetadata, @Nullable OffsetAndMetadata> choose) {
        Map<TopicPartition, OffsetAndMetadata> committed = client.committed(Set.copyOf(partitions), timeout);
        Map<TopicPartition, OffsetAndMetadata> chosen = new HashMap<>();
        for (TopicPartition partition : partitions) {
            OffsetAndMetadata offset = choose.apply(partition, committed.get(partition));
            chosen.compute(
                    partition,
                    (same, absent) -> offset != null ? offsets.with(partition, entry -> entry.allowOwn(offset)) : null);
        }
        if (!chosen.isEmpty()) {
            client.commitSync(chosen, timeout);
            offsets.confirmed(chosen);
            remembered.committed(chosen, client::assignment);
        }
        return chosen;
    }
}
