package io.github.kafkawatchdog.internal.offsets;

import io.github.kafkawatchdog.internal.client.CommitFailures;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.Wakeups;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.WakeupException;

/**
 * Commits finished work that the application will not commit again. For one thread at a time.
 *
 * <p>A cooperative member cannot commit while its join is in flight. A container then keeps the offsets for its next
 * poll, and forgets them if it stops or the partition is revoked first. And a commit for a partition that was lost is
 * left out. The tracker keeps both kinds until the group may take them.
 */
public final class CommitRetries {

    private static final Duration BETWEEN_TRIES = Duration.ofMillis(50);

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;
    private final Committer committer;
    private final StartOffsetCommitter startOffsets;
    private final ConsumerContext context;

    public CommitRetries(
            Consumer<?, ?> client,
            OffsetTracker offsets,
            Committer committer,
            StartOffsetCommitter startOffsets,
            ConsumerContext context) {
        this.client = client;
        this.offsets = offsets;
        this.committer = committer;
        this.startOffsets = startOffsets;
        this.context = context;
    }

    public void beforePoll() {
        commitLate();
        committer.commitPastSkipped();
    }

    public void afterAssignment() {
        commitLate();
        commitRefused();
    }

    public void beforeRevocation() {
        commitRefused();
    }

    /** Sees a rebalance through. Another member may hold it up for a slice, and the client's close would wait too. */
    public void beforeLeaving(java.util.function.Consumer<Duration> pollPaused) {
        Ticker ticker = context.ticker();
        long giveUpAt = ticker.nanos()
                + committer.commitTimeout().toNanos()
                + context.plan().sliceTarget();
        while (!commitRefused() && ticker.nanos() - giveUpAt < 0) {
            try {
                pollPaused.accept(BETWEEN_TRIES);
            } catch (WakeupException stopping) {
                // It asked the consumer to stop, which is what is happening.
            } catch (RuntimeException e) {
                return;
            }
        }
    }

    /** Returns false if it is worth another try. */
    private boolean commitRefused() {
        Map<TopicPartition, OffsetAndMetadata> pending = offsets.pending();
        if (pending.isEmpty()) {
            return true;
        }
        pending.keySet().retainAll(client.assignment());
        try {
            Wakeups.runDeferring(client, () -> committer.send(pending, true, committer.commitTimeout()));
        } catch (RebalanceInProgressException notYet) {
            return false;
        } catch (KafkaException alreadyReported) {
            if (!committer.mayLandLater(CommitFailures.classify(alreadyReported))) {
                // As without the watchdog, the next owner repeats these records.
                offsets.dropPending();
            }
        }
        return true;
    }

    /** Commits the work on partitions that were lost and are back, and starts them after it. */
    private void commitLate() {
        Map<TopicPartition, OffsetTracker.Late> late = offsets.takeLate();
        if (late.isEmpty() || !context.plan().commitsLate()) {
            return;
        }
        try {
            late.keySet().retainAll(client.assignment());
            Wakeups.deferring(
                            client,
                            () -> startOffsets.commit(late.keySet(), (partition, committed) -> {
                                OffsetTracker.Late commit = Objects.requireNonNull(late.get(partition));
                                return commit.work()
                                                .continues(
                                                        committed,
                                                        commit.offset().offset())
                                        ? commit.offset()
                                        : null;
                            }))
                    .forEach((partition, offset) -> {
                        client.seek(partition, offset.offset());
                        offsets.startsAt(partition, offset.offset());
                        context.observer().sought(partition, offset.offset());
                    });
        } catch (KafkaException | IllegalStateException notNow) {
            // As without the watchdog, that work is repeated.
        }
    }
}
