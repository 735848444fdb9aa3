package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.client.WorkersView;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * What one poll gave a worker: records of one partition, in offset order.
 *
 * <p>The worker notes its progress here without a lock, and the scheduler settles it at the worker's next poll. So a key
 * stays held until its call has returned, even if the call commits half-way.
 *
 * <p>When records go one by one, the worker claims each with a compare-and-set, and the scheduler can close the hand-out
 * from another thread and take back the rest. A record that turns out slow then delays no other.
 */
final class HandOut<K, V> {

    private static final int CLOSED = Integer.MIN_VALUE;

    final PartitionQueue<K, V> partition;
    final List<Task<K, V>> tasks;
    final long startedAt;

    // Guarded by the scheduler's lock: the tasks that are not settled yet.
    int from;
    int to;

    /** Its partition has gone, so that no further attempt should be made. */
    volatile boolean abandoned;

    /** Its partition has been sought, so that the worker's position is no longer in it. */
    volatile boolean positionMoved;

    private final List<ConsumerRecord<K, V>> records;
    private final boolean oneByOne;

    /** How many records the worker has begun, with {@link #CLOSED} once it may begin no more. */
    private final AtomicInteger claimed;

    /** How many records it has committed. Written by the worker only. */
    private final AtomicInteger acknowledged = new AtomicInteger();

    /** The first record that it has sought back to. Read and written by the worker only. */
    private int retryFrom = Integer.MAX_VALUE;

    HandOut(PartitionQueue<K, V> partition, List<Task<K, V>> tasks, boolean oneByOne, long now) {
        this.partition = partition;
        this.tasks = tasks;
        this.to = tasks.size();
        this.startedAt = now;
        this.oneByOne = oneByOne;
        this.claimed = new AtomicInteger(oneByOne ? 1 : to);
        this.records = new ArrayList<>(to);
        for (Task<K, V> task : tasks) {
            records.add(task.forDelivery());
        }
    }

    List<Task<K, V>> unsettled() {
        return tasks.subList(from, to);
    }

    int claimed() {
        return claimed.get() & ~CLOSED;
    }

    /** Returns how many records the worker has begun, which from now on is final. */
    int close() {
        return claimed.getAndUpdate(count -> count | CLOSED) & ~CLOSED;
    }

    int acknowledged() {
        return acknowledged.get();
    }

    int retryFrom() {
        return retryFrom;
    }

    boolean isSoughtBack() {
        return retryFrom != Integer.MAX_VALUE;
    }

    boolean isAcknowledged() {
        return acknowledged() == claimed();
    }

    WorkersView.Call view(int worker, Thread thread) {
        Task<K, V> task = tasks.get(oneByOne ? claimed() - 1 : 0);
        long firstStartedAt = task.attempt > 1 ? task.firstStartedAt : startedAt;
        return new WorkersView.Call(
                worker,
                thread,
                partition.id,
                task.offset,
                oneByOne ? 1 : tasks.size(),
                startedAt,
                task.attempt,
                firstStartedAt);
    }

    /** The offset that the worker would get next, if it had the partition to itself. */
    long position() {
        return retryFrom < tasks.size() ? tasks.get(retryFrom).offset : end();
    }

    private long end() {
        return tasks.get(claimed() - 1).offset + 1;
    }

    /** Takes a commit. Returns false unless it names one of these records, or the offset after one. */
    boolean acknowledge(long offset) {
        int begun = claimed();
        for (int i = acknowledged.get(); i < begun; i++) {
            long candidate = tasks.get(i).offset;
            if (candidate + 1 == offset || (candidate == offset && i > 0)) {
                acknowledged.setRelease(candidate == offset ? i : i + 1);
                return true;
            }
        }
        return false;
    }

    /** Takes a seek. Returns false unless it is to a record of the running call, or to where the worker is anyway. */
    boolean seek(long offset) {
        int begun = claimed();
        for (int i = oneByOne ? begun - 1 : 0; i < begun; i++) {
            long candidate = tasks.get(i).offset;
            if (candidate == offset || candidate + 1 == offset) {
                int index = candidate == offset ? i : i + 1;
                retryFrom = index < begun ? index : Integer.MAX_VALUE;
                return true;
            }
        }
        return false;
    }

    ConsumerRecords<K, V> asPollResult() {
        return new PollResult();
    }

    private final class PollResult extends ConsumerRecords<K, V> {

        @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
        PollResult() {
            super(Map.of(partition.id, records));
        }

        @Override
        public Iterator<ConsumerRecord<K, V>> iterator() {
            return oneByOne
                    ? new Claims()
                    : Collections.unmodifiableList(records).iterator();
        }

        @SuppressWarnings("MissingOverride") // client 3.9 has no such method, and never calls this one
        public Map<TopicPartition, OffsetAndMetadata> nextOffsets() {
            return Map.of(
                    partition.id,
                    new OffsetAndMetadata(end(), records.get(claimed() - 1).leaderEpoch(), ""));
        }
    }

    /** Ends at a record that was not committed, so that an error handler gets the failed one alone. */
    private final class Claims implements Iterator<ConsumerRecord<K, V>> {

        private int yielded;

        @Override
        public boolean hasNext() {
            return yielded < claimed()
                    || (yielded < records.size()
                            && acknowledged() == yielded
                            && retryFrom == Integer.MAX_VALUE
                            && claimed.compareAndSet(yielded, yielded + 1));
        }

        @Override
        public ConsumerRecord<K, V> next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            return records.get(yielded++);
        }
    }
}
