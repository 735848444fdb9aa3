package io.github.kafkawatchdog.testkit;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;

/** Where a record is in Kafka. */
public record RecordId(TopicPartition partition, long offset) {

    public static RecordId of(ConsumerRecord<?, ?> record) {
        return new RecordId(new TopicPartition(record.topic(), record.partition()), record.offset());
    }

    @Override
    public String toString() {
        return partition + "@" + offset;
    }
}
