package io.github.kafkawatchdog.internal.client;

import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * What monitoring may ask the client, on the consumer's thread. None of it moves a position or swallows a wakeup, and
 * an answer that does not come in time is unknown.
 */
public final class ClientQueries {

    private final Consumer<?, ?> client;
    private final Supplier<Set<TopicPartition>> paused;
    private final Function<TopicPartition, @Nullable OffsetAndMetadata> heldPosition;

    /**
     * Takes the client, and where the application sees things otherwise.
     *
     * @param heldPosition gives a partition's position if it is not the client's own
     */
    public ClientQueries(
            Consumer<?, ?> client,
            Supplier<Set<TopicPartition>> paused,
            Function<TopicPartition, @Nullable OffsetAndMetadata> heldPosition) {
        this.client = client;
        this.paused = paused;
        this.heldPosition = heldPosition;
    }

    /** The partitions that anyone but the watchdog has paused. */
    public Set<TopicPartition> paused() {
        return paused.get();
    }

    /**
     * Asks the brokers how many records wait in the partitions that are not paused, held records included.
     * {@code currentLag()} will not do: it stands still during a pause.
     */
    public @Nullable Long backlog(Duration timeout) {
        return ask(() -> {
            Set<TopicPartition> partitions = new HashSet<>(client.assignment());
            partitions.removeAll(paused());
            long waiting = 0;
            for (Map.Entry<TopicPartition, Long> end :
                    client.endOffsets(partitions, timeout).entrySet()) {
                OffsetAndMetadata held = heldPosition.apply(end.getKey());
                long position = held != null ? held.offset() : client.position(end.getKey(), timeout);
                waiting += Math.max(0, end.getValue() - position);
            }
            return waiting;
        });
    }

    private <T> @Nullable T ask(Supplier<T> question) {
        try {
            return question.get();
        } catch (WakeupException meantForThePoll) {
            client.wakeup();
            return null;
        } catch (RuntimeException unknown) {
            return null;
        }
    }
}
