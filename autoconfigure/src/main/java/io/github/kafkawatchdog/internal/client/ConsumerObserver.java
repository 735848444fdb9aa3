package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.CommitFailure;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Tells monitoring what happens to one consumer. It is one-way: no method returns anything, and {@link ConsumerContext}
 * catches whatever one throws, so monitoring cannot change what is delivered or committed.
 *
 * <p>Calls come from the thread that is using the consumer. Times are in nanoseconds.
 */
public interface ConsumerObserver {

    void planChanged(Plan plan);

    void subscribed();

    void assignedByHand(Set<TopicPartition> partitions);

    void rebalanceRequested();

    /** Comes just before the clock restarts. */
    void pollBegins(long now);

    /** The last batch has ended, and the client is about to be polled. */
    void aboutToPoll(ClientQueries client);

    /** The client has returned records. Iterating over them would start a tracer's spans, so read them by index. */
    void fetched(ConsumerRecords<?, ?> records);

    void pollFailed(RuntimeException exception);

    /** Comes after a failed poll too. The batch is null if no record was returned. */
    void pollEnded(long now, @Nullable DeliveredRecords batch);

    /** The batch ends before the client's poll does, so the application's next poll is an extra one. */
    void cut();

    void sought(TopicPartition partition, long offset);

    void soughtToAnEnd(Collection<TopicPartition> partitions);

    void paused(Collection<TopicPartition> partitions);

    void resumed(Collection<TopicPartition> partitions);

    /** A synchronous commit begins. */
    void commitBegins(Set<TopicPartition> partitions);

    /** A synchronous commit has returned or thrown. */
    void commitReturned();

    void committed(Map<TopicPartition, OffsetAndMetadata> offsets, long latency);

    void commitFailed(CommitFailure kind, Exception exception);

    /** Some offsets of a commit were not sent, because their partitions were lost. */
    void commitLeftOut();

    /** The client has called back. Under keep-alive, this may come from the watchdog's thread. */
    void partitionsChanged(
            PartitionsChanged.Change change,
            Collection<TopicPartition> partitions,
            @Nullable ConsumerGroupMetadata member);

    /** The application's rebalance listener is about to be told. */
    void callbackBegins(PartitionsChanged.Change change, Collection<TopicPartition> partitions, ClientQueries client);

    void callbackEnded(PartitionsChanged.Change change, Collection<TopicPartition> partitions);

    /** The application has asked to unsubscribe or close. */
    void aboutToLeave();

    /** The last commits are made, and the client is about to leave. */
    void leaving();

    void left(boolean closed);

    /** Something for the log that is no fault. */
    void notice(String message);

    void warning(String message);
}
