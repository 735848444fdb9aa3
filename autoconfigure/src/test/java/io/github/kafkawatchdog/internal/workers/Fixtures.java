package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.record.TimestampType;

final class Fixtures {

    static final TopicPartition ORDERS = new TopicPartition("orders", 0);

    private Fixtures() {}

    static WorkerPlan plan(int workers, Order order, WorkerPlan.Delivery delivery) {
        return new WorkerPlan(
                workers, order, delivery, ClientSettings.from(Map.of()), Duration.ofSeconds(1), false, false);
    }

    static HandOutSizer sized(IntSupplier size) {
        return new HandOutSizer() {
            @Override
            public int size() {
                return size.getAsInt();
            }

            @Override
            public void completed(int count, long nanos) {}
        };
    }

    static Scheduler<String, String> scheduler(WorkerPlan plan, RecordBuffer.Bounds bounds, HandOutSizer sizer) {
        Scheduler<String, String> scheduler =
                new Scheduler<>(plan, new RecordBuffer<>(plan.workers(), bounds, partition -> true), sizer);
        scheduler.runUntil(Long.MAX_VALUE / 2);
        return scheduler;
    }

    /** A record of ten bytes. */
    static ConsumerRecord<String, String> record(TopicPartition partition, long offset, String key) {
        return new ConsumerRecord<>(
                partition.topic(),
                partition.partition(),
                offset,
                0,
                TimestampType.CREATE_TIME,
                2,
                8,
                key,
                "",
                new ConsumerRecord<>("", 0, 0, "", "").headers(),
                Optional.empty());
    }

    /** Assigns the partition if need be, and adds one record for each letter, which is its key. */
    static PartitionQueue<String, String> add(
            Scheduler<String, String> scheduler, TopicPartition id, long from, String keys) {
        scheduler.buffer.assign(id);
        PartitionQueue<String, String> partition = scheduler.buffer.partition(id);
        scheduler.add(
                partition,
                IntStream.range(0, keys.length())
                        .mapToObj(i -> new Task<>(record(id, from + i, keys.substring(i, i + 1)), Order.KEY))
                        .toList());
        return partition;
    }
}
