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
import org.jspecify.annotations.Nullable;

/** A batch that counts as handed out the moment it is returned. It shrinks only if the listener hands records back. */
final class Slice<K, V> extends Batch<K, V> {

    /** The listener's side of a safe break. */
    interface Terms {
        boolean budgetSpent();

        /** Called once records have been handed back. */
        void handedBack();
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
     * Holds these records again, with all that follow them in their partitions. Refuses if any is not the very object
     * that this slice handed out, since then nothing says where it came from.
     */
    boolean handBack(List<? extends ConsumerRecord<?, ?>> rest) {
        Set<ConsumerRecord<?, ?>> unfound = identitySet();
        unfound.addAll(rest);
        unfound.removeAll(handedBack);
        Map<Part<K, V>, Integer> ends = new HashMap<>();
        for (Part<K, V> part : parts) {
            for (int i = part.from; i < part.to; i++) {
                if (unfound.remove(part.run.records.get(i))) {
                    ends.putIfAbsent(part, i);
                }
            }
        }
        if (terms == null || !unfound.isEmpty()) {
            return false;
        }
        Set<ConsumerRecord<?, ?>> all = identitySet();
        all.addAll(handedBack);
        ends.forEach((part, end) -> {
            all.addAll(part.run.records.subList(end, part.to));
            part.handOutUpTo(end);
            part.run.handedBack = true;
        });
        handedBack = all;
        terms.handedBack();
        return true;
    }

    private static Set<ConsumerRecord<?, ?>> identitySet() {
        return Collections.newSetFromMap(new IdentityHashMap<>());
    }
}
