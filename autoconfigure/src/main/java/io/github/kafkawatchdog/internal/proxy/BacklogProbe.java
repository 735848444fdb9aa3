package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.dispatch.Dispatcher;
import java.time.Duration;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** Asks the brokers how many records wait. {@code currentLag()} will not do: it stands still during a pause. */
final class BacklogProbe {

    private static final Duration LONGEST_WAIT = Duration.ofSeconds(1);

    private final Consumer<?, ?> client;
    private final Dispatcher<?, ?> dispatcher;
    private final Duration interval;
    private final Duration timeout;

    BacklogProbe(Consumer<?, ?> client, Dispatcher<?, ?> dispatcher, Duration interval) {
        this.client = client;
        this.dispatcher = dispatcher;
        this.interval = interval;
        this.timeout = Collections.min(List.of(LONGEST_WAIT, interval.dividedBy(10)));
    }

    /** The probe delays the poll, so it is skipped when the gap has no room for it. */
    boolean fitsAfter(long unpolled) {
        return unpolled + 3 * timeout.toNanos() < interval.toNanos();
    }

    /** Returns the backlog of the partitions that are not paused, held records included, or null if it is unknown. */
    @Nullable
    Long measure() {
        try {
            Set<TopicPartition> partitions = new HashSet<>(client.assignment());
            partitions.removeAll(dispatcher.paused());
            long waiting = 0;
            for (Map.Entry<TopicPartition, Long> end :
                    client.endOffsets(partitions, timeout).entrySet()) {
                OffsetAndMetadata held = dispatcher.position(end.getKey());
                waiting += Math.max(
                        0, end.getValue() - (held != null ? held.offset() : client.position(end.getKey(), timeout)));
            }
            return waiting;
        } catch (WakeupException | InterruptException meantForThePoll) {
            throw meantForThePoll;
        } catch (RuntimeException unknown) {
            return null;
        }
    }
}
