package io.github.kafkawatchdog.testkit.fake;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;

/** Reads a batch partition by partition on two threads at once, as a parallel stream does. */
public final class TwoReaders {

    private TwoReaders() {}

    public static List<ConsumerRecord<String, String>> read(ConsumerRecords<String, String> batch) {
        List<TopicPartition> partitions = List.copyOf(batch.partitions());
        int half = partitions.size() / 2;
        AtomicInteger ready = new AtomicInteger();
        CompletableFuture<List<ConsumerRecord<String, String>>> other = CompletableFuture.supplyAsync(
                () -> read(batch, partitions.subList(half, partitions.size()), ready),
                task -> new Thread(task).start());
        List<ConsumerRecord<String, String>> all = new ArrayList<>(read(batch, partitions.subList(0, half), ready));
        all.addAll(other.join());
        return all;
    }

    private static List<ConsumerRecord<String, String>> read(
            ConsumerRecords<String, String> batch, List<TopicPartition> partitions, AtomicInteger ready) {
        List<ConsumerRecord<String, String>> records = new ArrayList<>();
        ready.incrementAndGet();
        while (ready.get() < 2) {
            Thread.yield();
        }
        for (TopicPartition partition : partitions) {
            records.addAll(batch.records(partition));
        }
        return records;
    }
}
