package io.github.kafkawatchdog.internal.offsets;

import io.github.kafkawatchdog.internal.client.CommitFailures;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.client.Positions;
import io.github.kafkawatchdog.internal.client.Wakeups;
import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.CommitFailure;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Sends the application's commits to the client, as {@link OffsetTracker} decides them.
 * Those that a rebalance refuses stay in the tracker, for {@link CommitRetries}.
 *
 * <p>Like the client, this class is for one thread at a time.
 */
public final class Committer {

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;
    private final RememberedWork remembered;
    private final Owner owner;
    private final Supplier<Plan> plan;
    private final ConsumerContext context;
    private final ConsumerObserver observer;
    private boolean inAssignedCallback;

    public Committer(Consumer<?, ?> client, OffsetTracker offsets, RememberedWork remembered, ConsumerContext context) {
        this.remembered = remembered;
        this.client = client;
        this.offsets = offsets;
        this.owner = context.owner();
        this.plan = context::plan;
        this.context = context;
        this.observer = context.observer();
    }

    /** Null offsets stand for the application's positions. */
    public void commitSync(@Nullable Map<TopicPartition, OffsetAndMetadata> requested, @Nullable Duration timeout) {
        if (requested != null && requested.isEmpty()) {
            // This commits nothing. It waits for the answers to asynchronous commits.
            context.waitForCommit(Set.of(), () -> callClient(requested, true, timeout));
            return;
        }
        Map<TopicPartition, OffsetAndMetadata> explicit = requested != null ? requested : positionsIfAnyDiffers();
        Commit commit = prepare(explicit, requested == null);
        failIfMoved(commit);
        try {
            send(commit.offsets(), explicit != null, timeout);
        } catch (RuntimeException failure) {
            CommitCaller caller = owner.commitCaller();

            if (caller.mayRollBack()) {
                offsets.dropLate(commit.leftOut());
            }
            boolean evicted = CommitFailures.classify(failure) == CommitFailure.GENERATION_LOST;
            if (evicted ? !caller.mayRollBack() : caller != CommitCaller.APPLICATION) {
                keepIfItMayLand(commit.offsets(), failure);
            }
            // Retrying the batch could take minutes, on partitions that are no longer this member's.
            boolean quiet = failure instanceof CommitFailedException && caller == CommitCaller.BATCH_CONTAINER;
            if (!quiet || !keepsRefused()) {
                throw failure;
            }
        }
    }

    /** Without automatic keep-alive this commit would have failed, and an application may count on that to roll back. */
    private void failIfMoved(Commit commit) {
        Set<TopicPartition> leftOut = commit.leftOut();
        if (!leftOut.isEmpty()
                && plan.get().keepsAliveAutomatically()
                && offsets.anyTakenUnannounced(leftOut)
                && !client.assignment().containsAll(leftOut)
                && owner.commitCaller().mayRollBack()) {
            offsets.dropLate(leftOut);
            throw new CommitFailedException("A rebalance moved one of " + leftOut
                    + " to another member during this call, so nothing was committed.");
        }
    }

    /** Null offsets stand for the application's positions. */
    public void commitAsync(
            @Nullable Map<TopicPartition, OffsetAndMetadata> requested, @Nullable OffsetCommitCallback users) {
        Map<TopicPartition, OffsetAndMetadata> explicit = requested != null ? requested : positionsIfAnyDiffers();
        // A copy, since the caller may reuse its map before the answer comes.
        sendAsync(new HashMap<>(prepare(explicit, requested == null).offsets()), explicit != null, users);
    }

    /** No listener's commit would move the group's offsets past the records that were skipped last. */
    void commitPastSkipped() {
        Map<TopicPartition, OffsetAndMetadata> commits = remembered.pastSkipped();
        if (!commits.isEmpty()) {
            sendAsync(commits, true, null);
        }
    }

    private void sendAsync(
            Map<TopicPartition, OffsetAndMetadata> sent, boolean explicit, @Nullable OffsetCommitCallback users) {

        OffsetCommitCallback callback = context.reportingCommit(sent, (committed, exception) -> {
            if (exception != null) {
                keepIfItMayLand(sent, exception);
            } else {
                confirmed(sent);
            }
            if (users != null) {
                users.onComplete(committed, exception);
            } else if (exception != null) {
                // The client logs this only when it has no callback.
                observer.warning("An asynchronous commit failed: " + exception);
            }
        });
        if (explicit) {
            client.commitAsync(sent, callback);
        } else {
            client.commitAsync(callback);
        }
    }

    /** While this runs, a commit for a new partition is taken for its first position. */
    public void inAssignedCallback(Runnable callback) {
        inAssignedCallback = true;
        try {
            callback.run();
        } finally {
            inAssignedCallback = false;
        }
    }

    private Commit prepare(@Nullable Map<TopicPartition, OffsetAndMetadata> explicit, boolean arePositions) {
        Commit commit = explicit != null
                ? offsets.prepare(
                        remembered.atAssignment.limit(explicit, id -> offsets.with(id, PartitionOffsets::next)),
                        arePositions || inAssignedCallback)
                : offsets.preparePositions();
        if (!commit.leftOut().isEmpty()) {
            observer.commitLeftOut();
        }
        return new Commit(remembered.atAssignment.mark(commit.offsets()), commit.leftOut());
    }

    /** Returns null if the client's own commit without arguments is right. */
    private @Nullable Map<TopicPartition, OffsetAndMetadata> positionsIfAnyDiffers() {
        return offsets.positionsUnknownToTheClient().isEmpty() && !remembered.hasMetadataToCommit()
                ? null
                : positions();
    }

    private Map<TopicPartition, OffsetAndMetadata> positions() {
        Map<TopicPartition, OffsetAndMetadata> positions = offsets.positionsUnknownToTheClient();
        for (TopicPartition partition : client.assignment()) {
            // The client's own commit leaves out a partition that has no position yet, and does not wait for one.
            positions.computeIfAbsent(partition, unknown -> {
                Long position = Wakeups.deferring(client, () -> Positions.ifKnown(client, partition));
                return position != null ? new OffsetAndMetadata(position) : null;
            });
        }
        return positions;
    }

    void send(Map<TopicPartition, OffsetAndMetadata> sent, boolean explicit, @Nullable Duration timeout) {
        context.reportCommit(sent, () -> {
            callClient(sent, explicit, timeout);
            confirmed(sent);
        });
    }

    private void callClient(Map<TopicPartition, OffsetAndMetadata> sent, boolean explicit, @Nullable Duration timeout) {
        if (explicit && timeout != null) {
            client.commitSync(sent, timeout);
        } else if (explicit) {
            client.commitSync(sent);
        } else if (timeout != null) {
            client.commitSync(timeout);
        } else {
            client.commitSync();
        }
    }

    private void confirmed(Map<TopicPartition, OffsetAndMetadata> sent) {
        offsets.confirmed(sent);
        remembered.committed(sent, client::assignment);
    }

    private void keepIfItMayLand(Map<TopicPartition, OffsetAndMetadata> sent, Exception failure) {
        if (keepsRefused() && (failure instanceof WakeupException || mayLandLater(CommitFailures.classify(failure)))) {
            Map<TopicPartition, OffsetAndMetadata> owned = new HashMap<>(sent);
            owned.keySet().retainAll(client.assignment());
            offsets.refused(owned);
        }
    }

    boolean mayLandLater(CommitFailure kind) {
        return kind == CommitFailure.REBALANCE_IN_PROGRESS
                || (kind == CommitFailure.GENERATION_LOST && plan.get().commitsLate());
    }

    /**
     * A loop sees to its own retries, and commits that do not pass through here would overtake
     * what is pending.
     */
    private boolean keepsRefused() {
        return plan.get().protectsAContainer() && !plan.get().commitsBypassProxy();
    }

    /**
     * Auto-commit runs when the client learns of a rebalance, and held records can go out between that and the
     * revocation. Call it inside the application's poll, when all that was delivered counts as finished.
     */
    public void autoCommitAgain(Collection<TopicPartition> revoked) {
        try {
            Map<TopicPartition, OffsetAndMetadata> positions = positions();
            positions.keySet().retainAll(Set.copyOf(revoked));
            Map<TopicPartition, OffsetAndMetadata> allowed =
                    prepare(positions, true).offsets();
            Wakeups.runDeferring(client, () -> send(allowed, true, commitTimeout()));
        } catch (KafkaException alreadyReported) {
            // As when the client's own auto-commit fails, the next owner repeats these records.
        }
    }

    /** For a commit that the watchdog makes for the application. */
    Duration commitTimeout() {
        return plan.get().client().heartbeat().plusSeconds(2);
    }
}
