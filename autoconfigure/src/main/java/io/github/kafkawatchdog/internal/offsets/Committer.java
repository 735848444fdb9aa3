package io.github.kafkawatchdog.internal.offsets;

import io.github.kafkawatchdog.internal.client.CommitFailures;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.client.JoinTracker;
import io.github.kafkawatchdog.internal.client.Positions;
import io.github.kafkawatchdog.internal.client.Wakeups;
import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Ticker;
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
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Sends the application's commits to the client, as {@link OffsetTracker} decides them.
 *
 * <p>A cooperative member cannot commit while its join is in flight. A container then keeps the offsets for its next
 * poll, and forgets them if it stops or the partition is revoked first, so the next owner repeats that work. Such
 * offsets stay pending in the tracker, and are committed at those moments.
 *
 * <p>Like the client, this class is for one thread at a time.
 */
public final class Committer {

    private static final Duration BETWEEN_TRIES = Duration.ofMillis(50);

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;
    private final Owner owner;
    private final Supplier<Plan> plan;
    private final JoinTracker joins;
    private final ConsumerObserver observer;
    private final Ticker ticker;
    private boolean inAssignedCallback;

    public Committer(Consumer<?, ?> client, OffsetTracker offsets, ConsumerContext context) {
        this.client = client;
        this.offsets = offsets;
        this.owner = context.owner();
        this.plan = context::plan;
        this.joins = context.joins();
        this.observer = context.observer();
        this.ticker = context.ticker();
    }

    /** Null offsets stand for the application's positions. */
    public void commitSync(@Nullable Map<TopicPartition, OffsetAndMetadata> requested, @Nullable Duration timeout) {
        Map<TopicPartition, OffsetAndMetadata> explicit = requested != null ? requested : positionsIfAnyDiffers();
        Commit commit = prepare(explicit, requested == null);
        failIfMoved(commit);
        try {
            send(commit.offsets(), explicit != null, timeout);
        } catch (RuntimeException failure) {
            // The workers' pump commits only what has finished.
            CommitCaller caller = plan.get().hasWorkers() ? CommitCaller.CONTAINER : owner.commitCaller();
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
        Map<TopicPartition, OffsetAndMetadata> sent =
                new HashMap<>(prepare(explicit, requested == null).offsets());
        long start = ticker.nanos();
        long round = joins.round();
        OffsetCommitCallback callback = (committed, exception) -> {
            if (exception != null) {
                keepIfItMayLand(sent, exception);
            }
            completed(sent, exception, start, round);
            if (users != null) {
                users.onComplete(committed, exception);
            } else if (exception != null) {
                // The client logs this only when it has no callback.
                observer.warning("An asynchronous commit failed: " + exception);
            }
        };
        if (explicit != null) {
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
                ? offsets.prepare(explicit, arePositions || inAssignedCallback)
                : offsets.preparePositions();
        if (!commit.leftOut().isEmpty()) {
            observer.commitLeftOut();
        }
        return commit;
    }

    /** Returns null if the client's own commit without arguments is right. */
    private @Nullable Map<TopicPartition, OffsetAndMetadata> positionsIfAnyDiffers() {
        return offsets.positionsUnknownToTheClient().isEmpty() ? null : positions();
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

    private void send(Map<TopicPartition, OffsetAndMetadata> sent, boolean explicit, @Nullable Duration timeout) {
        long start = ticker.nanos();
        observer.commitBegins();
        try {
            if (explicit && timeout != null) {
                client.commitSync(sent, timeout);
            } else if (explicit) {
                client.commitSync(sent);
            } else if (timeout != null) {
                client.commitSync(timeout);
            } else {
                client.commitSync();
            }
        } catch (RuntimeException e) {
            completed(sent, e, start, joins.round());
            throw e;
        } finally {
            observer.commitReturned();
        }
        completed(sent, null, start, joins.round());
    }

    private void completed(
            Map<TopicPartition, OffsetAndMetadata> sent, @Nullable Exception failure, long start, long round) {
        if (failure == null) {
            offsets.confirmed(sent);
            observer.committed(sent, ticker.nanos() - start);
            return;
        }
        CommitFailure kind = CommitFailures.classify(failure);

        if (kind == CommitFailure.REBALANCE_IN_PROGRESS) {
            joins.commitRefused(round);
        }
        if (!(failure instanceof WakeupException)) {
            observer.commitFailed(kind, failure);
        }
    }

    private void keepIfItMayLand(Map<TopicPartition, OffsetAndMetadata> sent, Exception failure) {
        if (keepsRefused() && (failure instanceof WakeupException || mayLandLater(CommitFailures.classify(failure)))) {
            Map<TopicPartition, OffsetAndMetadata> owned = new HashMap<>(sent);
            owned.keySet().retainAll(client.assignment());
            offsets.refused(owned);
        }
    }

    private boolean mayLandLater(CommitFailure kind) {
        return kind == CommitFailure.REBALANCE_IN_PROGRESS
                || (kind == CommitFailure.GENERATION_LOST && plan.get().commitsLate());
    }

    /** A loop sees to its own retries, and commits that do not pass through here would overtake what is pending. */
    private boolean keepsRefused() {
        return (plan.get().protectsAContainer() || plan.get().hasWorkers())
                && !plan.get().commitsBypassProxy();
    }

    /** Commits what is pending, if the group lets it. Returns false if it is worth another try. */
    public boolean commitPending() {
        Map<TopicPartition, OffsetAndMetadata> pending = offsets.pending();
        if (pending.isEmpty()) {
            return true;
        }
        pending.keySet().retainAll(client.assignment());
        try {
            Wakeups.runDeferring(client, () -> send(pending, true, commitTimeout()));
        } catch (RebalanceInProgressException notYet) {
            return false;
        } catch (KafkaException alreadyReported) {
            if (!mayLandLater(CommitFailures.classify(alreadyReported))) {
                // As without the watchdog, the next owner repeats these records.
                offsets.dropPending();
            }
        }
        return true;
    }

    /**
     * On the way out, sees a rebalance through so that what is pending can be committed. Another member may hold it up
     * for a slice, and the client's own close would wait for it too.
     */
    public void commitPendingBeforeLeaving(java.util.function.Consumer<Duration> pollPaused) {
        long giveUpAt = ticker.nanos() + commitTimeout().toNanos() + plan.get().sliceTarget();
        while (!commitPending() && ticker.nanos() - giveUpAt < 0) {
            try {
                pollPaused.accept(BETWEEN_TRIES);
            } catch (WakeupException stopping) {
                // It asked the consumer to stop, which is what is happening.
            } catch (RuntimeException e) {
                return;
            }
        }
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

    private Duration commitTimeout() {
        return plan.get().client().heartbeat().plusSeconds(2);
    }
}
