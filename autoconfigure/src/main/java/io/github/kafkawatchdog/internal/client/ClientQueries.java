package io.github.kafkawatchdog.internal.client;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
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
    private final Function<TopicPartition, @Nullable OffsetAndMetadata> applicationsPosition;

    /**
     * Takes the client, and where the application sees things otherwise.
     *
     * @param applicationsPosition gives a partition's position if it is not the client's own
     */
    public ClientQueries(
            Consumer<?, ?> client,
            Supplier<Set<TopicPartition>> paused,
            Function<TopicPartition, @Nullable OffsetAndMetadata> applicationsPosition) {
        this.client = client;
        this.paused = paused;
        this.applicationsPosition = applicationsPosition;
    }

    /** The partitions that anyone but the watchdog has paused. */
    public Set<TopicPartition> paused() {
        return paused.get();
    }

    public Set<TopicPartition> assignment() {
        return client.assignment();
    }

    /** The sums of some partitions' end offsets, and of their positions as the application sees them. */
    public record Offsets(long ends, long positions) {}

    /** Asks the brokers. {@code currentLag()} will not do: it stands still during a pause. */
    public @Nullable Offsets offsets(Set<TopicPartition> partitions, Duration timeout) {
        return ask(() -> {
            Map<TopicPartition, Long> ends = client.endOffsets(partitions, timeout);
            return new Offsets(
                    ends.values().stream().mapToLong(Long::longValue).sum(),
                    ends.keySet().stream().mapToLong(this::position).sum());
        });
    }

    /** Returns the positions, or none while one of them is being looked up. Never waits. */
    public Map<TopicPartition, Long> positions(Set<TopicPartition> partitions) {
        Map<TopicPartition, Long> positions =
                ask(() -> partitions.stream().collect(Collectors.toMap(it -> it, this::position)));
        return new HashMap<>(positions != null ? positions : Map.of());
    }

    private long position(TopicPartition partition) {
        OffsetAndMetadata position = applicationsPosition.apply(partition);
        return position != null ? position.offset() : client.position(partition, Duration.ZERO);
    }

    /** Returns the group's committed offsets, for those of the partitions where one is known. */
    public Map<TopicPartition, Long> committed(Set<TopicPartition> partitions, Duration timeout) {
        Map<TopicPartition, OffsetAndMetadata> committed = ask(() -> client.committed(partitions, timeout));
        Map<TopicPartition, Long> offsets = new HashMap<>();
        if (committed != null) {
            committed.forEach((partition, offset) -> {
                if (offset != null) {
                    offsets.put(partition, offset.offset());
                }
            });
        }
        return offsets;
    }

    public Map<TopicPartition, Long> logStarts(Set<TopicPartition> partitions, Duration timeout) {
        return Objects.requireNonNullElse(ask(() -> client.beginningOffsets(partitions, timeout)), Map.of());
    }

    /** Lists all topics, since asking for one by name could create it. */
    public @Nullable Set<String> topics(Duration timeout) {
        return ask(() -> client.listTopics(timeout).keySet());
    }

    private <T> @Nullable T ask(Supplier<T> question) {
        try {
            return question.get();
        } catch (WakeupException meantForThePoll) {
            // Not asked again: with out-of-order acks, wakeups can come faster than answers.
            client.wakeup();
            return null;

        } catch (RuntimeException unknown) {
            return null;
        }
    }
}
