package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.dispatch.Dispatcher;
import io.github.kafkawatchdog.internal.membership.Ledger;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Passes commits to the client, without the held records, and measures them.
 *
 * <p>A cooperative member cannot commit while its join is in flight. The container then keeps the offsets for its next
 * poll, and forgets them if it stops or the partition is revoked first, so the next owner repeats that work. Such
 * offsets are parked here too, and committed at those two moments.
 *
 * <p>A broker takes a member's commit for any partition. So a container that retries a batch across an eviction and
 * its return would move the new owner's offsets back. Such offsets are left out.
 */
final class Commits {

    private static final Duration BETWEEN_TRIES = Duration.ofMillis(50);

    private final Consumer<?, ?> client;
    private final Dispatcher<?, ?> dispatcher;
    private final ConsumerMonitor watch;
    private final boolean protects;
    private final boolean parks;
    private final Parked parked;

    /** For each partition lost with work uncommitted, the end of that work. Kept until the partition is in use again. */
    private final Map<TopicPartition, Long> stale = new HashMap<>();

    /** The same for the last revocation. One that waited for a long call is followed by the loss of its partitions. */
    private Map<TopicPartition, Long> revoked = Map.of();

    Commits(Consumer<?, ?> client, Dispatcher<?, ?> dispatcher, ConsumerMonitor watch) {
        this.client = client;
        this.dispatcher = dispatcher;
        this.watch = watch;
        this.protects = watch.plan().traits().container() && watch.plan().dispatch() != Dispatch.OBSERVED;
        // Commits that do not pass through here would overtake what is parked.
        this.parks = protects && !watch.commitsUnseen();
        this.parked = new Parked(watch.ledger);
    }

    /** Takes the arguments of any overload of {@code commitSync} or {@code commitAsync}. */
    @SuppressWarnings("unchecked")
    void commit(boolean sync, Object[] args) {
        Object last = args.length > 0 ? args[args.length - 1] : null;
        watch.noteHandedOut();
        Map<TopicPartition, OffsetAndMetadata> offsets = dispatcher.toCommit(
                args.length > 0 && args[0] instanceof Map<?, ?> given
                        ? withoutStale((Map<TopicPartition, OffsetAndMetadata>) given)
                        : null);
        offsets = offsets != null ? parked.reconcile(offsets) : null;
        if (sync) {
            commitSync(offsets, last instanceof Duration timeout ? timeout : null);
        } else {
            commitAsync(offsets, last instanceof OffsetCommitCallback callback ? callback : null);
        }
    }

    private Map<TopicPartition, OffsetAndMetadata> withoutStale(Map<TopicPartition, OffsetAndMetadata> offsets) {
        // The container commits a new partition's first position from its assigned callback.
        if (stale.isEmpty() || watch.pace.gap.phase() == Phase.REBALANCE_CALLBACK) {
            return offsets;
        }
        stale.keySet().removeIf(watch.ledger::hasHandedOut);
        Map<TopicPartition, OffsetAndMetadata> current = new HashMap<>(offsets);
        if (current.entrySet().removeIf(it -> it.getValue().offset() <= stale.getOrDefault(it.getKey(), -1L))) {
            watch.commitFailed(CommitFailure.GENERATION_LOST);
        }
        return current;
    }

    private void commitSync(@Nullable Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Duration timeout) {
        long start = watch.ticker.nanos();
        Phase before = watch.pace.gap.enter(Phase.COMMIT);
        try {
            if (offsets != null && timeout != null) {
                client.commitSync(offsets, timeout);
            } else if (offsets != null) {
                client.commitSync(offsets);
            } else if (timeout != null) {
                client.commitSync(timeout);
            } else {
                client.commitSync();
            }
        } catch (WakeupException wakeup) {
            park(offsets);
            throw wakeup;
        } catch (RuntimeException e) {
            failed(offsets, e);
            throw e;
        } finally {
            watch.pace.gap.enter(before);
        }
        succeeded(offsets, start);
    }

    private void commitAsync(
            @Nullable Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable OffsetCommitCallback users) {
        long start = watch.ticker.nanos();
        OffsetCommitCallback callback = (committed, exception) -> {
            if (exception == null) {
                succeeded(committed, start);
            } else {
                failed(committed, exception);
            }
            if (users != null) {
                users.onComplete(committed, exception);
            } else if (exception != null) {
                // The client logs this only when it has no callback.
                WatchdogLog.warn(watch.id(), "An asynchronous commit failed: " + exception);
            }
        };
        if (offsets != null) {
            client.commitAsync(offsets, callback);
        } else {
            client.commitAsync(callback);
        }
    }

    private void succeeded(@Nullable Map<TopicPartition, OffsetAndMetadata> offsets, long start) {
        long latency = watch.ticker.nanos() - start;
        if (offsets != null) {
            parked.landed(offsets);
        } else {
            parked.clear();
        }
        watch.ledger.committed(offsets, latency);
        watch.count(recorder -> recorder.commit(latency));
    }

    private void failed(@Nullable Map<TopicPartition, OffsetAndMetadata> offsets, Exception exception) {
        CommitFailure kind = Ledger.classify(exception);
        if (kind == CommitFailure.REBALANCE_IN_PROGRESS) {
            park(offsets);
        }
        long now = watch.ticker.nanos();
        watch.commitFailed(kind);
        watch.pace.checkOverrun(now);
        watch.membership.failed(exception, now);
        watch.announce();
    }

    private void park(@Nullable Map<TopicPartition, OffsetAndMetadata> offsets) {
        if (parks && offsets != null) {
            Map<TopicPartition, OffsetAndMetadata> owned = new HashMap<>(offsets);
            owned.keySet().retainAll(client.assignment());
            parked.add(owned);
        }
    }

    /** The user's revoked callback has returned. */
    void revoked(Collection<TopicPartition> partitions) {
        revoked = watch.ledger.uncommittedEnds(partitions);
    }

    /** The user's lost callback has returned. */
    void lost(Collection<TopicPartition> partitions) {
        if (protects) {
            stale.putAll(revoked);
            stale.putAll(watch.ledger.uncommittedEnds(partitions));
        }
    }

    void sought(TopicPartition partition, long offset) {
        parked.sought(partition, offset);
        stale.remove(partition);
    }

    void soughtToAnEnd(Collection<TopicPartition> partitions) {
        forget(partitions);
        partitions.forEach(stale::remove);
    }

    void forget(Collection<TopicPartition> partitions) {
        parked.forget(partitions);
    }

    /** Commits what is parked, if the group lets it. Returns false if it is worth another try. */
    boolean commitParked() {
        Map<TopicPartition, OffsetAndMetadata> offsets = parked.toLand();
        if (offsets.isEmpty()) {
            return true;
        }
        try {
            offsets.keySet().retainAll(client.assignment());
            commitSync(offsets, patience());
            return true;
        } catch (RebalanceInProgressException notYet) {
            return false;
        } catch (WakeupException wakeup) {
            try {
                return commitParked();
            } finally {
                client.wakeup();
            }
        } catch (KafkaException counted) {
            // As without the watchdog, the next owner repeats these records.
            parked.clear();
            return true;
        }
    }

    /**
     * On the way out, sees a rebalance through so that the parked offsets can be committed. Another member may hold it
     * up for a slice, and the client's own close would wait for it too.
     */
    void landParked() {
        long giveUpAt =
                watch.ticker.nanos() + patience().toNanos() + watch.plan().sliceTarget();
        while (!commitParked() && watch.ticker.nanos() - giveUpAt < 0) {
            try {
                dispatcher.pollWhileLeaving(BETWEEN_TRIES);
            } catch (WakeupException stopping) {
                // It asked the consumer to stop, which is what is happening.
            } catch (RuntimeException e) {
                return;
            }
        }
    }

    private Duration patience() {
        return watch.plan().client().heartbeat().plusSeconds(2);
    }
}
