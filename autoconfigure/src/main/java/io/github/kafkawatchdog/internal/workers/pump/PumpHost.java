package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.workers.schedule.Worker;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What the pump needs of the container whose consumer has workers. Called on the consumer's thread, unless it says so. */
public interface PumpHost<K, V> {

    /** Names the listener in log lines. */
    String name();

    /** These three are asked by any thread, under the scheduler's lock, and must not block. */
    boolean isRunning();

    boolean isPauseRequested();

    boolean isPauseRequested(TopicPartition partition);

    /** Whether the application's settings say where this partition begins. */
    boolean hasInitialOffset(TopicPartition partition);

    /** Whether the call on the consumer that is in progress is Spring's own, not the application's. */
    boolean isContainersOwnCall();

    @Nullable
    Pattern topicPattern();

    /** Makes a client that never joins the group, and creates no topic by asking for it. */
    Consumer<K, V> newRateConsumer();

    /** The topics that other consumers read for the same listener, and whose records count against its rate. */
    Set<String> relatedTopics();

    /** How many threads are waiting for a connection of the application's pools. */
    int waitingForConnections();

    void startWorker(Worker<K, V> worker);

    void polled();

    void committed(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure);

    /** The client is closed. Lets the workers' threads end, and waits for those that are not stuck in a call. */
    void closed();
}
