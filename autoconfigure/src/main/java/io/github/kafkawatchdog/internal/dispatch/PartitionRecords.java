package io.github.kafkawatchdog.internal.dispatch;

import java.util.AbstractList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.RandomAccess;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * One partition's records from one client poll. Those from {@link #next} on are held.
 *
 * <p>Tracers wrap the client's list, start a record's span in its iterator's {@code next()}, and end it at the following
 * step. Some trace the first iterator only. So records are read by index, and one iterator is kept in step with the
 * application's reading, across cuts and slices.
 */
final class PartitionRecords<K, V> {

    final TopicPartition partition;
    final List<ConsumerRecord<K, V>> records;
    final int size;
    private final ConsumerRecords<K, V> source;

    /** The first record not delivered. */
    int next;

    /** Set once the partition was sought or given up: no more of these records may be delivered. */
    boolean released;

    /** Where a forward seek leads once these records are delivered, if there was one. See {@link Seeks}. */
    @Nullable
    Long seekAfter;

    /** The first thread to iterate. It alone touches the two fields below. */
    private @Nullable Thread tracedThread;

    private Iterator<ConsumerRecord<K, V>> traced = Collections.emptyIterator();
    private int tracedIndex;

    PartitionRecords(TopicPartition partition, List<ConsumerRecord<K, V>> records, ConsumerRecords<K, V> source) {
        this.partition = partition;
        this.records = records;
        this.size = records.size();
        this.source = source;
    }

    int held() {
        return size - next;
    }

    /** Offsets have holes, so a position is read from a record and never counted. */
    long offsetAt(int index) {
        return index < size ? records.get(index).offset() : end();
    }

    long end() {
        return records.get(size - 1).offset() + 1;
    }

    /** The offset to commit after the records before this index, past any trailing markers. Client 4.x only. */
    OffsetAndMetadata nextOffsetAt(int index) {
        OffsetAndMetadata clients = index == size ? source.nextOffsets().get(partition) : null;
        return clients != null
                ? clients
                : new OffsetAndMetadata(offsetAt(index), records.get(index - 1).leaderEpoch(), "");
    }

    /** Returns the thread that a tracer sees. The first to ask becomes it. */
    synchronized Thread tracedThread() {
        if (tracedThread == null) {
            tracedThread = Thread.currentThread();
            traced = records.iterator();
        }
        return tracedThread;
    }

    /** Returns a record for one of the application's iterators, which has asked for {@link #tracedThread}. */
    ConsumerRecord<K, V> yieldAt(int index, Thread tracedOn) {
        if (tracedOn != Thread.currentThread() || index != tracedIndex) {
            return records.get(index);
        }
        tracedIndex++;
        return traced.next();
    }

    /** The application's iterator has left these records, for now. */
    @SuppressWarnings("ReturnValueIgnored") // the call ends the last record's span
    void endSpan(Thread tracedOn) {
        if (tracedOn == Thread.currentThread()) {
            traced.hasNext();
        }
    }

    /** Returns a list that any thread may read. */
    List<ConsumerRecord<K, V>> range(int from, int to) {
        return from == 0 && to == size ? records : new Range(from, to);
    }

    private final class Range extends AbstractList<ConsumerRecord<K, V>> implements RandomAccess {

        private final int from;
        private final int to;

        Range(int from, int to) {
            this.from = from;
            this.to = to;
        }

        @Override
        public ConsumerRecord<K, V> get(int index) {
            return records.get(from + Objects.checkIndex(index, size()));
        }

        @Override
        public int size() {
            return to - from;
        }

        /** Copies by index, since the iterator would start spans. */
        @Override
        public Object[] toArray() {
            return stream().toArray();
        }

        @Override
        public Iterator<ConsumerRecord<K, V>> iterator() {
            return new Iterator<>() {
                private final Thread tracedOn = tracedThread();
                private int index = from;

                @Override
                public boolean hasNext() {
                    endSpan(tracedOn);
                    return index < to;
                }

                @Override
                public ConsumerRecord<K, V> next() {
                    if (index == to) {
                        throw new NoSuchElementException();
                    }
                    return yieldAt(index++, tracedOn);
                }
            };
        }
    }
}
