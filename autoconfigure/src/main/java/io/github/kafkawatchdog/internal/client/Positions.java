package io.github.kafkawatchdog.internal.client;

import java.time.Duration;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** Reads a client's position without waiting for a broker. */
public final class Positions {

    private Positions() {}

    /** Returns null if the partition has no position yet, or is not assigned. Throws only a wakeup. */
    public static @Nullable Long ifKnown(Consumer<?, ?> client, TopicPartition partition) {
        try {
            return client.position(partition, Duration.ZERO);
        } catch (WakeupException wakeup) {
            throw wakeup;
        } catch (KafkaException | IllegalStateException none) {
            return null;
        }
    }
}
