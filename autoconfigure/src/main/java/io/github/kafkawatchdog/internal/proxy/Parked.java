package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.membership.Ledger;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * The offsets that a container could not commit, at most one for each partition owned.
 *
 * <p>The container retries its own refused commits, and knows nothing of its error handler's later ones. So an offset
 * stays as a floor after it has landed, until the container has caught up with it or gone back behind it.
 */
final class Parked {

    private record Entry(OffsetAndMetadata offset, boolean landed) {}

    private final Map<TopicPartition, Entry> entries = new HashMap<>();
    private final Ledger ledger;

    Parked(Ledger ledger) {
        this.ledger = ledger;
    }

    void add(Map<TopicPartition, OffsetAndMetadata> offsets) {
        offsets.forEach((partition, offset) -> entries.put(partition, new Entry(offset, false)));
    }

    /** Returns what to commit in place of the container's offsets. Those that it keeps supersede their entries. */
    Map<TopicPartition, OffsetAndMetadata> reconcile(Map<TopicPartition, OffsetAndMetadata> asked) {
        if (entries.isEmpty()) {
            return asked;
        }
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>(asked);
        asked.forEach((partition, offset) -> {
            Entry entry = entries.get(partition);
            if (entry != null
                    && offset.offset() < entry.offset.offset()
                    && entry.offset.offset() <= ledger.handedOutUpTo(partition)) {
                offsets.put(partition, entry.offset);
            } else {
                entries.remove(partition);
            }
        });
        return offsets;
    }

    void landed(Map<TopicPartition, OffsetAndMetadata> committed) {
        entries.replaceAll((partition, entry) -> {
            OffsetAndMetadata offset = committed.get(partition);
            return offset != null && offset.offset() >= entry.offset.offset() ? new Entry(entry.offset, true) : entry;
        });
    }

    Map<TopicPartition, OffsetAndMetadata> toLand() {
        Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
        entries.forEach((partition, entry) -> {
            if (!entry.landed) {
                offsets.put(partition, entry.offset);
            }
        });
        return offsets;
    }

    /** An error handler commits up to the failed record and seeks to it, which leaves its commit standing. */
    void sought(TopicPartition partition, long offset) {
        entries.computeIfPresent(partition, (same, entry) -> entry.offset.offset() <= offset ? entry : null);
    }

    void forget(Collection<TopicPartition> partitions) {
        partitions.forEach(entries::remove);
    }

    void clear() {
        entries.clear();
    }
}
