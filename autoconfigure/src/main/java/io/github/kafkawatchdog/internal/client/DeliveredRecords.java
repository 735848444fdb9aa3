package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.report.InHand;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** The records that one poll gave the application. Another thread may read this, and may see it a record late. */
public interface DeliveredRecords {

    /** Receives one partition's first offset delivered, and the offset after its last. */
    @FunctionalInterface
    interface RangeConsumer {
        void accept(TopicPartition partition, long from, long to);
    }

    int size();

    /** Whether this is the first batch of its client poll. */
    boolean isFirstOfItsPoll();

    void forEachRange(RangeConsumer action);

    /** Unlike the application's reading, this starts no span of a tracer, and does not count as delivery. */
    void forEachRecord(Consumer<ConsumerRecord<?, ?>> action);

    /** Returns the record last yielded or, if one call has them all, the first. */
    InHand inHand(boolean oneCall);

    /** Returns the timestamp of the record that {@link #inHand} names, which is negative if it has none. */
    long timestamp(boolean oneCall);
}
