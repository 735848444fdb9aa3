package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.workers.limit.FailureHistory;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** One fetched record, until it has finished. What changes in it is guarded by the scheduler's lock, unless it says so. */
public final class Task<K, V> {

    final long offset;
    final int bytes;

    /** Null if the record need wait for no other. */
    final @Nullable Object key;

    /** Null until the record is scheduled, and again once it no longer holds the commit back. */
    UnfinishedOffsets.@Nullable Entry entry;

    /** A seek or a rebalance has dropped it. Its result no longer counts, but it holds its key until its call ends. */
    boolean stale;

    /** It has been acknowledged during its current attempt. */
    boolean acknowledged;

    /** Its call has ended without an acknowledgment. */
    boolean open;

    boolean finished;

    /** It was taken as the oldest record of a partition that had no other call. */
    boolean takenAlone;

    /** The highest unacknowledged offset that is no longer listed, and that this record stands for. */
    long standsFor = -1;

    /** An operator has asked for it to go to the recoverer. */
    volatile boolean givenUp;

    int attempts;
    int overloadRepeats;
    int poolTimeoutsAlone;
    long firstStartedAt;

    @Nullable
    FailureHistory failures;

    @Nullable
    Task<K, V> nextOfKey;

    // Used by the worker that holds it, without the lock.
    boolean delivered;

    /** The object that its next attempt must get, for an error handler that keeps records in place of seeking. */
    @Nullable
    ConsumerRecord<K, V> kept;

    private @Nullable ConsumerRecord<K, V> fetched;
    private @Nullable KeyQueue<K, V> queue;

    public Task(ConsumerRecord<K, V> fetched, @Nullable Object key, int bytes) {
        this.fetched = fetched;
        this.offset = fetched.offset();
        this.key = key;
        this.bytes = bytes;
    }

    /** The listener will not see it again, so only its offset need be kept. */
    void dropRecord() {
        fetched = null;
        kept = null;
    }

    /** Null once it is dropped, which a worker that reads ahead of its claim can meet. */
    @Nullable
    ConsumerRecord<K, V> fetched() {
        return fetched;
    }

    KeyQueue<K, V> queue() {
        return Objects.requireNonNull(queue);
    }

    PartitionQueue<K, V> partition() {
        return queue().partition;
    }

    void joined(KeyQueue<K, V> keyQueue) {
        queue = keyQueue;
    }

    FailureHistory failures() {
        failures = failures != null ? failures : new FailureHistory();
        return failures;
    }
}
