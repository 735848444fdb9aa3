package io.github.kafkawatchdog.internal.offsets;

import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.FencedInstanceIdException;
import org.apache.kafka.common.errors.OffsetMetadataTooLarge;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TimeoutException;
import org.apache.kafka.common.errors.UnknownTopicIdException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * Commits what workers have finished, as each partition's {@link UnfinishedOffsets} has it. Used on the consumer's thread,
 * except for {@link #nextCommit}.
 *
 * <p>Every commit is asynchronous, and one is in flight at a time. The client would repeat a synchronous commit for a
 * deleted topic until a new topic of that name took it, and skip that topic's first records.
 */
public final class FinishedWorkCommitter {

    private static final long PERIOD = Duration.ofMillis(100).toNanos();
    private static final long AFTER_FAILURE = Duration.ofMillis(200).toNanos();
    private static final Duration WAIT_STEP = Duration.ofMillis(100);

    /** Below this, the metadata's header alone would not fit. */
    private static final int MIN_METADATA_BITS = 256;

    /** The workers' side. */
    public interface Source {

        /** Runs an action, under the workers' lock, on the partitions whose offsets may be committed. */
        void withOffsets(java.util.function.Consumer<Collection<UnfinishedOffsets>> action);

        void metadataLimited(int bits);

        /** The broker knew no topic of at least one of these offsets. None may be sent again until it is known which. */
        void topicUnknown(Map<TopicPartition, OffsetAndMetadata> offsets);

        void answered(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure);
    }

    private final Consumer<?, ?> client;
    private final Consumer<?, ?> unobservedClient;
    private final Source source;
    private final String name;
    private final Ticker ticker;
    private final AtomicReference<@Nullable CompletableFuture<Void>> awaited = new AtomicReference<>();

    private Set<TopicPartition> inFlight = Set.of();
    private @Nullable CompletableFuture<Void> inFlightAwaited;
    private long dueAt;
    private int metadataBits = UnfinishedOffsets.MAX_BITS;
    private @Nullable Exception lastFailure;
    private @Nullable KafkaException denied;

    /** A wait for the group has run out, and it has not answered since. */
    private boolean unreachable;

    private volatile boolean closed;

    /** Takes the client twice: waiting for an answer goes past monitoring, which would count it as a commit. */
    public FinishedWorkCommitter(
            Consumer<?, ?> client, Consumer<?, ?> unobservedClient, Source source, String name, Ticker ticker) {
        this.client = client;
        this.unobservedClient = unobservedClient;
        this.source = source;
        this.name = name;
        this.ticker = ticker;
        this.dueAt = ticker.nanos();
    }

    /** Completes once the group has all that has finished by now. Any thread may ask, and those that wait share one. */
    public CompletableFuture<Void> nextCommit() {
        CompletableFuture<Void> commit =
                Objects.requireNonNull(awaited.updateAndGet(next -> next != null ? next : new CompletableFuture<>()));
        if (closed) {
            commit.completeExceptionally(new CommitFailedException("The consumer has stopped."));
        }
        return commit;
    }

    public boolean isInFlight() {
        return !inFlight.isEmpty();
    }

    public boolean isAwaited() {
        return awaited.get() != null || (isInFlight() && inFlightAwaited != null);
    }

    /** Throws the broker's refusal of the last commit, so that the container stops or retries as it would on its own. */
    public void throwIfDenied() {
        KafkaException refusal = denied;
        denied = null;
        if (refusal != null) {
            throw refusal;
        }
    }

    /** Sends a commit without waiting: ten times a second, or at once if somebody waits for it. */
    public void commitIfDue() {
        if (isDue()) {
            send();
        }
    }

    public boolean isDue() {
        return !isInFlight() && (ticker.nanos() - dueAt >= 0 || (lastFailure == null && isAwaited()));
    }

    /** Commits what has finished, and waits for the answer. Returns the failure, or null. */
    public @Nullable Exception commitNow(Duration timeout) {
        CompletableFuture<Void> commit = nextCommit();
        long deadline = ticker.nanos() + timeout.toNanos();
        do {
            commitIfDue();
            awaitAnswer();
            // The rebalance cannot go on while this thread waits.
            if (lastFailure instanceof RebalanceInProgressException && !isInFlight()) {
                dueAt = ticker.nanos();
                return commit.isDone() ? null : takeFailure();
            }
        } while (!commit.isDone()
                && !unreachable
                && ticker.nanos() - deadline < 0
                && !Thread.currentThread().isInterrupted());
        if (commit.isDone()) {
            return commit.isCompletedExceptionally() ? lastFailure : null;
        }
        unreachable = true;
        return new TimeoutException("The group did not answer a commit within " + Formats.time(timeout));
    }

    private @Nullable Exception takeFailure() {
        Exception failure = lastFailure;
        lastFailure = null;
        return failure;
    }

    /** Lets the client work on the commit in flight for a moment. For when it cannot be polled. */
    public void awaitAnswer() {
        if (!isInFlight()) {
            LockSupport.parkNanos(lastFailure != null ? Math.min(dueAt - ticker.nanos(), PERIOD) : 0);
            return;
        }
        // The coordinator answers in order, and the client runs the callbacks of earlier commits before a commit.
        Set<TopicPartition> any = Set.of(inFlight.iterator().next());
        waitIn(() -> unobservedClient.committed(any, WAIT_STEP));
        waitIn(() -> unobservedClient.commitSync(Map.of(), WAIT_STEP));
    }

    private void waitIn(Runnable call) {
        try {
            call.run();
        } catch (WakeupException | TimeoutException notYet) {
            // The caller decides whether to go on.
        } catch (KafkaException e) {
            lastFailure = e;
            unreachable = true;
        }
    }

    /** Commits where the application wants to begin, for partitions that have given workers no record. */
    public void commitStart(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
        if (!offsets.isEmpty()) {
            client.commitSync(offsets, timeout);
        }
    }

    /** Ends the wait of whoever waits for a commit that will never be sent. */
    public void close() {
        closed = true;
        nextCommit()
                .exceptionally(stopped -> {
                    answer(inFlightAwaited, stopped);
                    return null;
                })
                .join();
    }

    private void send() {
        // Taken first: whoever waits for it has finished its record before.
        CompletableFuture<Void> waiting = awaited.getAndSet(null);
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        List<UnfinishedOffsets> sent = new ArrayList<>();
        source.withOffsets(all -> all.forEach(partition -> {
            OffsetAndMetadata offset = partition.hasChanged() ? partition.toCommit(metadataBits) : null;
            if (offset != null) {
                offsets.put(partition.partition(), offset);
                sent.add(partition);
            }
        }));
        if (offsets.isEmpty()) {
            lastFailure = null;
            answer(waiting, null);
            return;
        }
        inFlight = Set.copyOf(offsets.keySet());
        inFlightAwaited = waiting;
        dueAt = ticker.nanos() + PERIOD;
        try {
            client.commitAsync(offsets, (answered, failure) -> completed(offsets, sent, waiting, failure));
        } catch (RuntimeException e) {
            completed(offsets, sent, waiting, e);
            if (e instanceof FencedInstanceIdException fenced) {
                denied = fenced;
            }
        }
    }

    private void completed(
            Map<TopicPartition, OffsetAndMetadata> offsets,
            List<UnfinishedOffsets> sent,
            @Nullable CompletableFuture<Void> waiting,
            @Nullable Exception failure) {
        inFlight = Set.of();
        lastFailure = failure;
        unreachable &= failure instanceof RetriableException;
        if (failure != null) {
            source.withOffsets(all -> sent.forEach(UnfinishedOffsets::commitFailed));
            if (isTopicUnknown(failure)) {
                source.topicUnknown(offsets);
                answer(waiting, failure);
            } else {
                failed(waiting, failure);
            }
        } else {
            source.withOffsets(all -> sent.forEach(UnfinishedOffsets::commitConfirmed));
            answer(waiting, null);
        }
        source.answered(offsets, failure);
    }

    private static boolean isTopicUnknown(Exception failure) {
        Throwable cause = failure instanceof RetriableCommitFailedException ? failure.getCause() : failure;
        return cause instanceof UnknownTopicOrPartitionException || cause instanceof UnknownTopicIdException;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // answer() throws nothing
    private void failed(@Nullable CompletableFuture<Void> waiting, Exception failure) {
        boolean shrinks = failure instanceof OffsetMetadataTooLarge && metadataBits > 0;
        if (shrinks) {
            metadataBits = metadataBits / 2 >= MIN_METADATA_BITS ? metadataBits / 2 : 0;
            source.metadataLimited(metadataBits);
            WatchdogLog.warn(
                    name,
                    "The broker refused a commit's metadata as too large, so less will be kept, and a restart may repeat"
                            + " records. Leave offset.metadata.max.bytes at 4096 or more.");
        } else if (failure instanceof AuthorizationException || failure instanceof AuthenticationException) {
            denied = (KafkaException) failure;
        }
        dueAt = ticker.nanos() + (shrinks ? 0 : AFTER_FAILURE);
        boolean mayPass = shrinks
                || failure instanceof RetriableException
                || failure instanceof RebalanceInProgressException
                || failure instanceof WakeupException;
        if (mayPass && waiting != null) {
            nextCommit().whenComplete((done, later) -> answer(waiting, later));
        } else {
            answer(waiting, failure);
        }
    }

    private static void answer(@Nullable CompletableFuture<Void> waiting, @Nullable Throwable failure) {
        if (waiting != null && failure != null) {
            waiting.completeExceptionally(failure);
        } else if (waiting != null) {
            waiting.complete(null);
        }
    }
}
