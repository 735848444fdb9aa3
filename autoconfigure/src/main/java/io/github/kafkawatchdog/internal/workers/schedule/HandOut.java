package io.github.kafkawatchdog.internal.workers.schedule;

import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What one poll gave a worker: records of one partition, in offset order.
 *
 * <p>The worker notes the {@link Outcome} here without a lock, and the scheduler settles it at the worker's next poll. So a
 * key stays taken until its call has returned, even if the call acknowledges half-way.
 *
 * <p>When records go one by one, the worker claims each with a compare-and-set, and the scheduler can close the hand-out
 * from another thread and take back the rest. A record that turns out slow then delays no other.
 */
public final class HandOut<K, V> {

    private static final int CLOSED = Integer.MIN_VALUE;

    public final Outcome outcome;

    /** Whether no other call on its partition can run beside it, and all earlier records have had theirs. */
    public final boolean alone;

    final PartitionQueue<K, V> partition;
    final List<Task<K, V>> tasks;
    final long handedOutAt;

    /** The partition's count of seeks back when this was handed out. */
    final int rewinds;

    // Guarded by the scheduler's lock. From and to bound the tasks that are not settled yet.
    int from;
    int to;

    /** Whether it counts against the limit on calls. In the error handler it does not. */
    boolean calling;

    long callBeganAt;
    long successBeforeCall;
    int callsAtOnce;

    /** Its record has failed in this hand-out. */
    @Nullable
    Task<K, V> failed;

    /** It was a retry that only this worker could take. */
    boolean wasOwnRetry;

    /** It is no call of the listener: its one record goes to the recoverer. */
    boolean givesUp;

    /** Its partition has gone, or has stopped waiting for it. */
    volatile boolean abandoned;

    private final boolean oneByOne;

    /** How many records the worker has begun, with {@link #CLOSED} once it may begin no more. */
    private final AtomicInteger claimed;

    HandOut(List<Task<K, V>> tasks, WorkerPlan.Listener listener, long now) {
        this.partition = tasks.get(0).partition();
        this.tasks = tasks;
        this.to = tasks.size();
        this.handedOutAt = now;
        this.rewinds = partition.rewinds;
        this.alone = tasks.get(0).takenAlone;
        this.oneByOne = listener.delivery() == WorkerPlan.Delivery.ONE_BY_ONE;
        this.claimed = new AtomicInteger(oneByOne ? 1 : to);
        this.outcome = new Outcome(listener.acks());
    }

    public TopicPartition partition() {
        return partition.id;
    }

    public int size() {
        return tasks.size();
    }

    public boolean isOneByOne() {
        return oneByOne;
    }

    public boolean givesUp() {
        return givesUp;
    }

    public boolean isAbandoned() {
        return abandoned;
    }

    /** Whether a back-off should end now: the partition is leaving, or an operator has given the record up. */
    public boolean shouldStopWaiting() {
        return abandoned || partition.leaving || (!givesUp && current().stream().anyMatch(task -> task.givenUp));
    }

    public int claimed() {
        return claimed.get() & ~CLOSED;
    }

    public boolean isOpen() {
        return claimed.get() >= 0;
    }

    /** Begins the record at this index, unless the scheduler has taken it back. */
    public boolean claim(int index) {
        return claimed.compareAndSet(index, index + 1);
    }

    /** Lets the worker begin no further record. Returns how many it has begun. */
    public int close() {
        return claimed.getAndUpdate(count -> count | CLOSED) & ~CLOSED;
    }

    /** Cuts a batch short before its call. */
    public void keepOnly(int count) {
        claimed.set(count | CLOSED);
    }

    /** The index of the first record of the current call. */
    public int callStart() {
        return oneByOne ? claimed() - 1 : 0;
    }

    List<Task<K, V>> current() {
        return tasks.subList(callStart(), claimed());
    }

    List<Task<K, V>> unsettled() {
        return tasks.subList(from, to);
    }

    public long offsetAt(int index) {
        return tasks.get(index).offset;
    }

    /** The offset that the worker would get next, if it had the partition to itself. */
    public long position() {
        return offsetAt(claimed() - 1) + 1;
    }

    /** The index of the current call's first record at or beyond this offset, or the index after its last. */
    public int indexOf(long offset) {
        int index = callStart();
        while (index < claimed() && offsetAt(index) < offset) {
            index++;
        }
        return index;
    }

    /** Whether the offset is that of one of the current call's records, or the one after. */
    boolean isWithinCall(long offset) {
        return current().stream().anyMatch(task -> task.offset == offset || task.offset + 1 == offset);
    }

    /** Returns the record for this attempt, or null if the scheduler has taken it back and another worker finished it. */
    public @Nullable ConsumerRecord<K, V> read(int index, RecordReader<K, V> reader) {
        Task<K, V> task = tasks.get(index);
        ConsumerRecord<K, V> kept = task.kept;
        ConsumerRecord<K, V> fetched = task.fetched();
        return kept != null || fetched == null ? kept : reader.read(fetched, task.delivered);
    }

    /** Call it once the record is claimed and read. */
    public void delivered(int index) {
        tasks.get(index).delivered = true;
        tasks.get(index).kept = null;
    }

    /** Has this record's next attempt get this very object. */
    public void keep(ConsumerRecord<K, V> record) {
        int index = indexOf(record.offset());
        if (index < claimed()) {
            tasks.get(index).kept = record;
        }
    }
}
