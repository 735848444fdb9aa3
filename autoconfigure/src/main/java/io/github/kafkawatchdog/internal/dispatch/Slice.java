package io.github.kafkawatchdog.internal.dispatch;

import java.util.Collections;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A batch that counts as handed out the moment it is returned. It shrinks only if the listener hands records back. */
final class Slice<K, V> extends Batch<K, V> {

    /** The listener's side of a safe break. */
    interface Terms {
        boolean budgetSpent();

        /** Takes, for each partition that records were handed back of, the offset after the last one seen. */
        void handedBack(Map<TopicPartition, Long> seenUpTo);
    }

    private final @Nullable Terms terms;
    private Set<ConsumerRecord<?, ?>> handedBack = Set.of();
    private boolean read;
    private boolean counted;
    private boolean worked;

    /** Without terms, nothing can be handed back. */
    Slice(List<Part<K, V>> parts, @Nullable ConsumerRecords<K, V> freshPoll, @Nullable Terms terms) {
        super(parts, freshPoll);
        this.terms = terms;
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
        return new Walk();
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
    void takeBackIfAbandoned(boolean stopping) {
        if (!read && (stopping || !counted)) {
            for (Part<K, V> part : parts) {
                part.handOutUpTo(part.from);
            }
        }
    }

    /** Returns where the partition's records begin, if it has some here and nobody has read the slice yet. */
    @Nullable
    OffsetAndMetadata unreadFrom(TopicPartition partition) {
        Part<K, V> part = read ? null : part(partition);
        return part != null && !part.run.released ? part.run.positionAt(part.from) : null;
    }

    /** Whether it is time to hand back. The first call says no, so that every slice makes progress. */
    boolean isTimeToBreak() {
        boolean time = worked && !sealed && terms != null && terms.budgetSpent();
        worked = true;
        return time;
    }

    boolean wasHandedBack(ConsumerRecord<?, ?> record) {
        return handedBack.contains(record);
    }

    /**
     * Holds the rest again, with all that follow them in their partitions. Refuses if that would take back a record
     * that is done, as after a sort, or if any is not the very object that this slice handed out.
     */
    boolean handBack(List<? extends ConsumerRecord<?, ?>> done, List<? extends ConsumerRecord<?, ?>> rest) {
        Set<ConsumerRecord<?, ?>> unfound = identitySet();
        Set<ConsumerRecord<?, ?>> going = identitySet();
        Map<Part<K, V>, Integer> ends = new HashMap<>();
        unfound.addAll(rest);
        for (Part<K, V> part : parts) {
            for (int i = part.from; i < part.to; i++) {
                if (unfound.remove(part.run.records.get(i))) {
                    ends.putIfAbsent(part, i);
                }
                if (ends.containsKey(part)) {
                    going.add(part.run.records.get(i));
                }
            }
        }
        if (terms == null || !unfound.isEmpty() || done.stream().anyMatch(going::contains)) {
            return false;
        }
        Map<TopicPartition, Long> seenUpTo = new HashMap<>();
        ends.forEach((part, end) -> {
            seenUpTo.put(part.run.partition, part.run.records.get(part.to - 1).offset() + 1);
            part.handOutUpTo(end);
        });
        going.addAll(handedBack);
        handedBack = going;
        terms.handedBack(seenUpTo);
        return true;
    }

    private static Set<ConsumerRecord<?, ?>> identitySet() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }
}
