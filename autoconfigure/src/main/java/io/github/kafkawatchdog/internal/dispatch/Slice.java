package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.jspecify.annotations.Nullable;

/** A batch that counts as delivered the moment it is returned. It shrinks only if records are handed back. */
final class Slice<K, V> extends Batch<K, V> {

    final HandBacks handBacks;

    /** Where each part ended when the slice was returned. */
    final int[] firstEnds;

    private volatile boolean read;
    private volatile boolean counted;

    Slice(List<Part<K, V>> parts, @Nullable ConsumerRecords<K, V> freshPoll, HandBacks handBacks) {
        super(parts, freshPoll);
        this.handBacks = handBacks;
        this.firstEnds = new int[parts.size()];
        Arrays.setAll(firstEnds, index -> parts.get(index).to);
    }

    @Override
    int end(Part<K, V> part) {
        return part.to;
    }

    @Override
    void beforeListing() {
        read = true;
    }

    @Override
    public Iterator<ConsumerRecord<K, V>> iterator() {
        read = true;
        return new Walk(parts);
    }

    @Override
    public int count() {
        counted = true;
        return size();
    }

    /**
     * A container drops a poll's result if a commit right after the poll throws, or if it was stopped meanwhile. Only
     * then has it not even counted the records, or stopped without reading them.
     */
    boolean wasAbandoned(boolean stopping) {
        return !read && (stopping || !counted);
    }

    boolean wasRead() {
        return read;
    }

    boolean hasShrunk() {
        return size()
                < Arrays.stream(firstEnds).sum()
                        - parts.stream().mapToInt(part -> part.from).sum();
    }

    /** Holds the part's records from this index on again. */
    void takeBack(Part<K, V> part, int index, OffsetTracker offsets) {
        part.deliverUpTo(index);
        part.reported = index;
        offsets.takeBack(part.source.partition, part.source.offsetAt(index));
    }
}
