package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Applies the application's seeks to the held records of their partition. For the consumer's thread.
 *
 * <p>A seek back drops them, since they will be fetched again. A seek forward waits until they are delivered: without
 * the watchdog they would be the rest of the application's batch, and no seek takes that away.
 */
public final class Seeks {

    /** The offsets that stand for a partition's two ends. */
    public static final long BEGINNING = -1;

    public static final long END = Long.MAX_VALUE;

    private final Consumer<?, ?> client;
    private final OffsetTracker offsets;
    private final HeldRecords<?, ?> held;
    private final RetryOrder retries;
    private final Slicer<?, ?> slicer;
    private final ConsumerObserver observer;
    private boolean anyWaiting;

    Seeks(
            Consumer<?, ?> client,
            OffsetTracker offsets,
            HeldRecords<?, ?> held,
            RetryOrder retries,
            Slicer<?, ?> slicer,
            ConsumerObserver observer) {
        this.client = client;
        this.offsets = offsets;
        this.held = held;
        this.retries = retries;
        this.slicer = slicer;
        this.observer = observer;
    }

    /** The client has taken a seek of the application's. */
    public void sought(TopicPartition partition, long offset) {
        PartitionRecords<?, ?> records = held.of(partition);
        if (records != null && records.held() > 0 && offset > records.offsetAt(records.next)) {
            records.seekAfter = offset;
            anyWaiting = true;
            offsets.clientMoved(partition, offset);
        } else {
            apply(partition, offset);
        }
    }

    private void apply(TopicPartition partition, long offset) {
        PartitionRecords<?, ?> records = held.of(partition);
        if (records != null) {
            if (offset != BEGINNING && offset < records.end()) {
                retries.soughtBack(partition);
            }
            slicer.sought();
            held.release(partition);
        }
        offsets.sought(partition, offset);

        if (offset == BEGINNING || offset == END) {
            observer.soughtToAnEnd(List.of(partition));
        } else {
            observer.sought(partition, offset);
        }
    }

    /** Returns the position that a waiting seek leads to, or null if the partition has none. May wait for a broker. */
    public @Nullable Long waitingPosition(TopicPartition partition, LongSupplier clientsPosition) {
        PartitionRecords<?, ?> records = anyWaiting ? held.of(partition) : null;
        Long target = records != null ? records.seekAfter : null;
        if (records == null || target == null) {
            return null;
        }
        if (target == END) {
            seekClient(partition, END);
            target = clientsPosition.getAsLong();
            records.seekAfter = target;
        }
        return Math.max(target, records.offsetAt(records.next));
    }

    /**
     * Makes the waiting seeks whose records have been delivered. Call it while no batch is out.
     *
     * @param discarded whether the application has thrown its batch away unread, and so wants none of that poll
     */
    void applyWaiting(boolean discarded) {
        if (!anyWaiting) {
            return;
        }
        for (PartitionRecords<?, ?> records : List.copyOf(held.all())) {
            Long target = records.seekAfter;
            if (target != null && (discarded || records.held() == 0)) {
                // A target among the delivered records would only repeat some.
                long offset = Math.max(target, records.offsetAt(records.next));
                try {
                    seekClient(records.partition, offset);
                    apply(records.partition, offset);
                } catch (IllegalStateException notAssigned) {
                    // The rebalance callback will drop the records, and the seek with them.
                }
            }
        }
        anyWaiting = held.all().stream().anyMatch(records -> records.seekAfter != null);
    }

    /** Auto-commit may have had the client put back on the held records since the application's own seek. */
    private void seekClient(TopicPartition partition, long offset) {
        if (offset == END) {
            client.seekToEnd(List.of(partition));
        } else {
            client.seek(partition, offset);
        }
        offsets.clientMoved(partition, offset);
    }
}
