package io.github.kafkawatchdog.internal.dispatch;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Queue;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Where one of a listener's items stands in its slice.
 *
 * @param part the index of its part
 * @param index its index in that part's records
 */
record RecordPlace(int part, int index) {

    /**
     * Finds each item, which must be the very object of a record or of a record's value. Returns null if any is not.
     *
     * <p>Records that share one value object, such as an enum constant, cannot be told apart. So the items must stand for
     * all of those records, and are then taken to be in their order.
     */
    static @Nullable List<RecordPlace> ofEach(List<?> items, Slice<?, ?> slice) {
        IdentityHashMap<@Nullable Object, Queue<RecordPlace>> places = new IdentityHashMap<>();
        for (int part = 0; part < slice.parts.size(); part++) {
            Batch.Part<?, ?> records = slice.parts.get(part);
            for (int index = records.from; index < slice.firstEnds[part]; index++) {
                ConsumerRecord<?, ?> record = records.source.records.get(index);
                RecordPlace place = new RecordPlace(part, index);
                places.computeIfAbsent(record, first -> new ArrayDeque<>(1)).add(place);
                places.computeIfAbsent(record.value(), first -> new ArrayDeque<>(1))
                        .add(place);
            }
        }
        List<RecordPlace> found = new ArrayList<>(items.size());
        for (Object item : items) {
            Queue<RecordPlace> candidates = places.get(item);
            if (candidates == null || candidates.isEmpty()) {
                return null;
            }
            found.add(candidates.remove());
        }
        return items.stream().map(places::get).allMatch(left -> left != null && left.isEmpty()) ? found : null;
    }

    boolean isStillIn(Slice<?, ?> slice) {
        return index < slice.parts.get(part).to;
    }
}
