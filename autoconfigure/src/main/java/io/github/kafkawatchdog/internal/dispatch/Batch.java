package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.report.InHand;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What one poll of the decorated consumer returns: a stretch of each of some runs.
 *
 * <p>Every view is live, because a container reads the batch again after the listener, to learn what to commit. Only
 * the consumer's thread changes it. The watchdog's thread reads {@link #inHand} and {@link #handedOut} for its reports
 * without a lock, and may see them a record late.
 */
public abstract sealed class Batch<K, V> extends ConsumerRecords<K, V> permits CutBatch, Slice {

    final List<Part<K, V>> parts;

    /** Set at the next poll. From then on the batch no longer changes. */
    boolean sealed;

    @Nullable
    ConsumerRecord<K, V> lastYielded;

    private final @Nullable ConsumerRecords<K, V> freshPoll;
    private @Nullable Map<TopicPartition, Part<K, V>> byPartition;

    /** The records of one run from {@code from} up to {@code to} have been handed out. */
    static final class Part<K, V> {
        final PartitionRecords<K, V> run;
        final int from;
        int to;

        Part(PartitionRecords<K, V> run) {
            this.run = run;
            this.from = run.next;
            this.to = run.next;
        }

        void handOutUpTo(int index) {
            to = index;
            run.next = index;
        }
    }

    /** Receives one partition's first offset handed out, and the offset after its last. */
    @FunctionalInterface
    public interface Stretch {
        void accept(TopicPartition partition, long from, long to);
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

    @Override
    public final List<ConsumerRecord<K, V>> records(TopicPartition partition) {
        beforeListing();
        Part<K, V> part = part(partition);
        return part != null ? part.run.records.subList(part.from, part.to) : List.of();
    }

    @Override
    public final Iterable<ConsumerRecord<K, V>> records(String topic) {
        beforeListing();
        return parts.stream()
                .filter(part -> topic.equals(part.run.partition.topic()))
                .flatMap(part -> part.run.records.subList(part.from, part.to).stream())
                .toList();
    }

    @Override
    public final Set<TopicPartition> partitions() {
        Set<TopicPartition> partitions = new LinkedHashSet<>();
        for (Part<K, V> part : parts) {
            if (end(part) > part.from) {
                partitions.add(part.run.partition);
            }
        }
        return Collections.unmodifiableSet(partitions);
    }

    @Override
    public int count() {
        return size();
    }

    final int size() {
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

    /** Agrees with what has been handed out so far. */
    @SuppressWarnings("MissingOverride") // client 3.9 has no such method, and never calls this one
    public final Map<TopicPartition, OffsetAndMetadata> nextOffsets() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        if (freshPoll != null) {
            // Partitions where the client only moved past markers.
            offsets.putAll(freshPoll.nextOffsets());
            offsets.keySet().removeAll(freshPoll.partitions());
        }
        for (Part<K, V> part : parts) {
            if (part.to > part.from) {
                offsets.put(part.run.partition, part.run.nextOffsetAt(part.to));
            }
        }
        return Collections.unmodifiableMap(offsets);
    }

    /** Whether this is the first batch of its client poll. */
    public final boolean isFresh() {
        return freshPoll != null;
    }

    public final void handedOut(Stretch stretch) {
        for (Part<K, V> part : parts) {
            int to = part.to;
            if (to > part.from) {
                List<ConsumerRecord<K, V>> records = part.run.records;
                stretch.accept(
                        part.run.partition,
                        records.get(part.from).offset(),
                        records.get(to - 1).offset() + 1);
            }
        }
    }

    /** Returns the record last yielded or, if one call has them all, the first. */
    public final InHand inHand(boolean oneCall) {
        ConsumerRecord<K, V> record = lastYielded;
        if (record != null && !oneCall) {
            return new InHand(record.topic(), record.partition(), record.offset(), 1);
        }
        Part<K, V> first = parts.get(0);
        record = first.run.records.get(first.from);
        return new InHand(record.topic(), record.partition(), record.offset(), size());
    }

    final @Nullable Part<K, V> part(TopicPartition partition) {
        if (byPartition == null) {
            byPartition = new HashMap<>();
            for (Part<K, V> part : parts) {
                byPartition.put(part.run.partition, part);
            }
        }
        return byPartition.get(partition);
    }

    /** Walks the parts in order. A subclass decides whether a part grows when the walk reaches its end. */
    class Walk implements Iterator<ConsumerRecord<K, V>> {

        private int partIndex;
        private Part<K, V> part = parts.get(0);
        private int index = part.from;
        private boolean promised;

        boolean mayGrow(Part<K, V> reached) {
            return false;
        }

        @Override
        public final boolean hasNext() {
            while (!promised) {
                promised = index < part.to || mayGrow(part);
                if (!promised) {
                    if (partIndex == parts.size() - 1) {
                        return false;
                    }
                    part = parts.get(++partIndex);
                    index = part.from;
                }
            }
            return true;
        }

        @Override
        public final ConsumerRecord<K, V> next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            promised = false;
            ConsumerRecord<K, V> record = part.run.records.get(index++);
            if (index > part.to) {
                grown(part, index);
            }
            lastYielded = record;
            return record;
        }

        void grown(Part<K, V> reached, int to) {}
    }
}
