package io.github.kafkawatchdog.internal.workers;

import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Routes the calls that the container makes on its consumer, and those that workers pass on. On the pump's thread. */
final class PumpConsumer<K, V> {

    private final Pump<K, V> pump;
    private final WorkersHost host;

    PumpConsumer(Pump<K, V> pump, WorkersHost host) {
        this.pump = pump;
        this.host = host;
    }

    @Nullable
    Object fromContainer(Method method, Object[] args) {
        switch (method.getName()) {
            case "poll" -> {
                pump.round(timeoutOf(args[0]));
                return ConsumerRecords.empty();
            }
            case "paused" -> {
                return pump.assignment.paused;
            }
            case "wakeup" -> pump.client.wakeup();
            case "commitSync", "commitAsync" ->
                pump.commits.commitForContainer(method.getName().equals("commitSync"), args);
            case "pause" -> pump.pause(partitionsOf(args));
            case "assign" -> assign(method, args);
            case "unsubscribe", "close" -> leave(method, args);
            default -> {
                return route(
                        method, args, pump.lastPollThrew() ? Seeks.Origin.FAILED_POLL : Seeks.Origin.OUTSIDE, true);
            }
        }
        return null;
    }

    @Nullable
    Object fromWorker(Method method, Object[] args, Seeks.Origin origin) {
        if (method.getName().equals("pause")) {
            pump.assignment.pause(partitionsOf(args));
            return null;
        }
        return route(method, args, origin, false);
    }

    private @Nullable Object route(Method method, Object[] args, Seeks.Origin origin, boolean wakeable) {
        if (method.getName().equals("resume")) {
            pump.assignment.resume(partitionsOf(args));
            return null;
        }
        Long unfinished =
                method.getName().equals("position") ? pump.assignment.position((TopicPartition) args[0]) : null;
        if (unfinished != null) {
            return unfinished;
        }
        Function<Consumer<K, V>, @Nullable Object> call = client -> PumpClient.forward(client, method, args);
        Object result = wakeable ? pump.client.call(call) : pump.client.callIgnoringWakeups(call);
        switch (method.getName()) {
            case "seek" -> onSeek(List.of((TopicPartition) args[0]), origin, offsetOf(args[1]));
            case "seekToBeginning" -> onSeek(partitionsOf(args), origin, Seeks.BEGINNING);
            case "seekToEnd" -> onSeek(partitionsOf(args), origin, Seeks.END);
            case "currentLag" -> {
                if (result instanceof OptionalLong lag && lag.isPresent()) {
                    return OptionalLong.of(lag.getAsLong() + pump.assignment.unfinished((TopicPartition) args[0]));
                }
            }
            default -> {}
        }
        return result;
    }

    private void onSeek(Collection<TopicPartition> partitions, Seeks.Origin origin, long target) {
        for (TopicPartition id : partitions.isEmpty() ? pump.assignment.assigned : partitions) {
            pump.assignment.onSeek(id, origin, target);
        }
    }

    private void assign(Method method, Object[] args) {
        Set<TopicPartition> leaving = new HashSet<>(pump.assignment.assigned);
        partitionsOf(args).forEach(leaving::remove);
        pump.revoked(leaving, () -> {});
        PumpClient.forward(pump.client.direct(), method, args);
        pump.assignment.add(partitionsOf(args));
    }

    /** A subscribed client revokes its partitions as it leaves. One that was assigned them by hand does not. */
    private void leave(Method method, Object[] args) {
        boolean closing = method.getName().equals("close");
        try {
            if (closing || !host.isRunning()) {
                pump.stop();
            }
        } finally {
            try {
                pump.client.callIgnoringWakeups(client -> PumpClient.forward(client, method, args));
            } finally {
                pump.assignment.remove(pump.assignment.assigned);
            }
        }
    }

    /** Client 3.9 still has a poll that takes milliseconds. */
    static Duration timeoutOf(Object argument) {
        return argument instanceof Long millis ? Duration.ofMillis(millis) : (Duration) argument;
    }

    static long offsetOf(Object argument) {
        return argument instanceof OffsetAndMetadata offset ? offset.offset() : (Long) argument;
    }

    @SuppressWarnings("unchecked")
    private static Collection<TopicPartition> partitionsOf(Object[] args) {
        return (Collection<TopicPartition>) args[0];
    }
}
