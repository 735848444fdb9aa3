package io.github.kafkawatchdog.internal.dispatch;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a commit from covering records that were handed back.
 *
 * <p>A container that copied the batch before the listener ran commits the copy's end. It may do so after the records
 * have been rewound or the partition has gone, and it retries a refused commit when they are out again. So a partition
 * is remembered, in one entry, until a commit has really passed those records.
 */
final class HandedBack {

    /** The container retries with the very object that it first asked to commit. */
    private record Correction(
            OffsetAndMetadata asked, @Nullable OffsetAndMetadata allowed) {}

    private final Function<TopicPartition, @Nullable OffsetAndMetadata> positions;
    private final Map<TopicPartition, Long> ends = new HashMap<>();
    private final Map<TopicPartition, Correction> corrections = new HashMap<>();

    HandedBack(Function<TopicPartition, @Nullable OffsetAndMetadata> positions) {
        this.positions = positions;
    }

    /** A listener has seen the partition's records below {@code seenUpTo}, and handed some back. */
    void add(TopicPartition partition, long seenUpTo) {
        ends.merge(partition, seenUpTo, Math::max);
    }

    /** Returns the offsets, each lowered to the first record not handled. {@code out} is the caller's current slice. */
    Map<TopicPartition, OffsetAndMetadata> clamp(
            Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Slice<?, ?> out) {
        if (ends.isEmpty()) {
            return offsets;
        }
        Map<TopicPartition, OffsetAndMetadata> clamped = new HashMap<>(offsets);
        offsets.forEach((partition, asked) -> {
            Long end = ends.get(partition);
            if (end == null) {
                return;
            }
            OffsetAndMetadata limit = limit(partition, asked, out);
            if (limit == null || limit.offset() < asked.offset()) {
                corrections.put(partition, new Correction(asked, limit));
                clamped.compute(partition, (same, given) -> limit);
            } else if (asked.offset() >= end) {
                ends.remove(partition);
                corrections.remove(partition);
            }
        });
        return clamped;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable OffsetAndMetadata limit(
            TopicPartition partition, OffsetAndMetadata asked, @Nullable Slice<?, ?> out) {
        Correction earlier = corrections.get(partition);
        if (earlier != null && earlier.asked == asked) {
            return earlier.allowed;
        }
        OffsetAndMetadata unread = out != null ? out.unreadFrom(partition) : null;
        return unread != null ? unread : positions.apply(partition);
    }

    void clear() {
        ends.clear();
        corrections.clear();
    }
}
