package io.github.kafkawatchdog.bench.rig;

import org.apache.kafka.clients.consumer.ConsumerRecord;

/** What a member does with what it is given. */
public interface Handler {

    void handle(ConsumerRecord<String, String> record);

    /** The client has reported its partitions lost. */
    default void evicted() {}

    /** A record has used all its attempts, and will not come again. */
    default void gaveUp() {}
}
