package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.report.InHand;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What one poll of a protected consumer returns: a range of the records of each of some partitions.
 *
 * <p>Every view is live, because a container reads the batch again after the listener, to learn what to commit. Only
 * the consumer's thread changes it, and any number of threads may read it, as a parallel stream does.
 */
abstract sealed class Batch<K, V> extends ConsumerRecords<K, V> implements DeliveredRecords permits CutBatch, Slice {

    final List<Part<K, V>> parts;

    /** Set at the next poll. From then on the batch no longer changes. */
    boolean sealed;

    /** Whether anyone has asked for {@link #nextOffsets}, and may have kept them. */
    volatile boolean offsetsRead;

    private final @Nullable ConsumerRecords<K, V> freshPoll;
    private @Nullable ConsumerRecord<K, V> lastYielded;

    /** Published only when it is complete. */
    private volatile @Nullable Map<TopicPartition, Part<K, V>> byPartition;

    /** The records of one partition from index {@code from} up to {@code to} have been delivered. */
    static final class Part<K, V> {

        final PartitionRecords<K, V> source;
        final int from;
        int to;

        /** How far the tracker knows of it. */
        int reported;

        Part(PartitionRecords<K, V> source) {
            this.source = source;
            this.from = source.next;
            this.to = source.next;
            this.reported = source.next;
        }

        void deliverUpTo(int index) {
            to = index;
            source.next = index;
        }
    }

    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    Batch(List<Part<K, V>> parts, @Nullable ConsumerRecords<K, V> freshPoll) {
        super(Map.of());
        this.parts = parts;
        this.freshPoll = freshPoll;
    }

    /** Where the part ends as things stand. */
    abstract int end(Part<K, V> part);

    /** Called before records are shown other than through the iterator. */
    abstract void beforeListing();

    /** Tells the tracker what has been delivered since the last time. */
    final void reportTo(OffsetTracker offsets) {
        for (Part<K, V> part : parts) {
            if (part.reported < part.to && !part.source.released) {
                ConsumerRecord<K, V> last = part.source.records.get(part.to - 1);
                offsets.delivered(
                        part.source.partition, last.offset() + 1, part.source.offsetAt(part.to), last.leaderEpoch());
                part.reported = part.to;
            }
        }
    }

    /** How many delivered records the tracker has not been told of. */
    final int unreported() {
        return parts.stream()
                .mapToInt(part -> part.source.released ? 0 : Math.max(0, part.to - part.reported))
                .sum();
    }

    @Override
    public final List<ConsumerRecord<K, V>> records(TopicPartition partition) {
        beforeListing();
        Part<K, V> part = part(partition);
        return part != null ? part.source.range(part.from, part.to) : List.of();
    }

    @Override
    public final Iterable<ConsumerRecord<K, V>> records(String topic) {
        if (topic == null) {
            throw new IllegalArgumentException("Topic must be non-null.");
        }
        beforeListing();
        List<Part<K, V>> ofTopic = parts.stream()
                .filter(part -> topic.equals(part.source.partition.topic()))
                .toList();
        return ofTopic.isEmpty() ? List.of() : () -> new Walk(ofTopic);
    }

    @Override
    public final Set<TopicPartition> partitions() {
        Set<TopicPartition> partitions = new LinkedHashSet<>();
        for (Part<K, V> part : parts) {
            if (end(part) > part.from) {
                partitions.add(part.source.partition);
            }
        }
        return Collections.unmodifiableSet(partitions);
    }

    @Override
    public int count() {
        return size();
    }

    @Override
    public final int size() {
        int count = 0;
        for (Part<K, V> part : parts) {
            count += end(part) - part.from;
        }
        return count;
    }

    @Override
    public final boolean isEmpty() {
        return size() == 0;
    }

    /** Agrees with what has been delivered so far. */
    @SuppressWarnings("MissingOverride") // client 3.9 has no such method, and never calls this one
    public final Map<TopicPartition, OffsetAndMetadata> nextOffsets() {
        offsetsRead = true;
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        if (freshPoll != null) {
            // Partitions where the client only moved past markers.
            offsets.putAll(freshPoll.nextOffsets());
            offsets.keySet().removeAll(freshPoll.partitions());
        }
        for (Part<K, V> part : parts) {
            if (part.to > part.from) {
                offsets.put(part.source.partition, part.source.nextOffsetAt(part.to));
            }
        }
        return Collections.unmodifiableMap(offsets);
    }

    @Override
    public final boolean isFirstOfItsPoll() {
        return freshPoll != null;
    }

    @Override
    public final void forEachRange(RangeConsumer action) {
        for (Part<K, V> part : parts) {
            int to = part.to;
            if (to > part.from) {
                PartitionRecords<K, V> source = part.source;
                action.accept(source.partition, source.offsetAt(part.from), source.offsetAt(to - 1) + 1);
            }
        }
    }

    @Override
    public final void forEachRecord(Consumer<ConsumerRecord<?, ?>> action) {
        for (Part<K, V> part : parts) {
            for (int index = part.from; index < part.to; index++) {
                action.accept(part.source.records.get(index));
            }
        }
    }

    @Override
    public final InHand inHand(boolean oneCall) {
        ConsumerRecord<K, V> record = lastYielded;
        if (record != null && !oneCall) {
            return new InHand(record.topic(), record.partition(), record.offset(), 1);
        }
        Part<K, V> first = parts.get(0);
        record = first.source.records.get(first.from);
        return new InHand(record.topic(), record.partition(), record.offset(), size());
    }

    @Override
    public final long timestamp(boolean oneCall) {
        ConsumerRecord<K, V> record = lastYielded;
        Part<K, V> first = parts.get(0);
        return (record != null && !oneCall ? record : first.source.records.get(first.from)).timestamp();
    }

    private @Nullable Part<K, V> part(TopicPartition partition) {
        Map<TopicPartition, Part<K, V>> index = byPartition;
        if (index == null) {
            index = new HashMap<>();
            for (Part<K, V> part : parts) {
                index.put(part.source.partition, part);
            }
            byPartition = index;
        }
        return index.get(partition);
    }

    /** Walks some parts in order. A subclass decides whether a part grows when the walk reaches its end. */
    class Walk implements Iterator<ConsumerRecord<K, V>> {

        private final List<Part<K, V>> walked;
        private int partIndex;
        private Part<K, V> part;
        private int index;
        private boolean promised;
        private Thread tracedOn;

        Walk(List<Part<K, V>> walked) {
            this.walked = walked;
            this.part = walked.get(0);
            this.index = part.from;
            this.tracedOn = part.source.tracedThread();
        }

        boolean mayGrow(Part<K, V> reached) {
            return false;
        }

        void grown(Part<K, V> reached, int to) {}

        @Override
        public final boolean hasNext() {
            while (!promised) {
                promised = index < part.to || mayGrow(part);
                if (!promised) {
                    part.source.endSpan(tracedOn);
                    if (partIndex == walked.size() - 1) {
                        return false;
                    }
                    part = walked.get(++partIndex);
                    index = part.from;
                    tracedOn = part.source.tracedThread();
                }
            }
            return true;
        }

        @Override
        public final ConsumerRecord<K, V> next() {
            if (!promised && !hasNext()) {
                throw new NoSuchElementException();
            }
            promised = false;
            ConsumerRecord<K, V> record = part.source.yieldAt(index++, tracedOn);
            if (index > part.to) {
                grown(part, index);
            }
            lastYielded = record;
            return record;
        }
    }
}
