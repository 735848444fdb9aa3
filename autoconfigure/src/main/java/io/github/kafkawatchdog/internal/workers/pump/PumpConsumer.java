package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Routes the calls that the container makes on its consumer, and those that workers pass on. On the pump's thread. */
public final class PumpConsumer<K, V> {

    private final Pump<K, V> pump;
    private final SharedScheduler<K, V> shared;
    private final PumpHost<K, V> host;
    private final Ticker ticker;
    private boolean warnedOfCommitWithoutOffsets;

    public PumpConsumer(Pump<K, V> pump, SharedScheduler<K, V> shared, PumpHost<K, V> host, Ticker ticker) {
        this.pump = pump;
        this.shared = shared;
        this.host = host;
        this.ticker = ticker;
    }

    public @Nullable Object fromContainer(Method method, Object[] args) {
        switch (method.getName()) {
            case "poll" -> {
                pump.round(timeoutOf(args[0]));
                return ConsumerRecords.empty();
            }
            case "paused" -> {
                return pump.assignment.paused();
            }
            case "wakeup" -> wakeup();
            case "commitSync", "commitAsync" -> commit(method.getName().equals("commitSync"), args);
            case "pause" -> pump.pause(partitionsOf(args));
            case "resume" -> pump.assignment.setPaused(partitionsOf(args), false);
            case "seek" ->
                pump.seeks.seek(
                        (TopicPartition) args[0],
                        offsetOf(args[1]),
                        () -> Calls.forwardUnchecked(pump.client.direct(), method, args));
            case "seekToBeginning" -> pump.seeks.seekToAnEnd(partitionsOf(args), true);
            case "seekToEnd" -> pump.seeks.seekToAnEnd(partitionsOf(args), false);
            case "assign" -> assign(method, args);
            case "unsubscribe", "close" -> leave(method, args);
            default -> {
                Object answer = ask(method, args, pump.client::call);
                pump.assignment.seeks.answered(method.getName(), answer, host::isContainersOwnCall);
                return answer;
            }
        }
        return null;
    }

    /** Any thread may call it. */
    public void wakeup() {
        pump.client.wakeup();
    }

    /** Takes a question of a worker's that only the real client can answer. */
    public @Nullable Object fromWorker(Method method, Object[] args) {
        return ask(method, args, pump.client::callIgnoringWakeups);
    }

    private @Nullable Object ask(
            Method method, Object[] args, Function<Function<Consumer<K, V>, @Nullable Object>, @Nullable Object> call) {
        Long position = method.getName().equals("position") ? pump.assignment.position((TopicPartition) args[0]) : null;
        if (position != null) {
            return position;
        }
        Object result = call.apply(client -> Calls.forwardUnchecked(client, method, args));
        if (method.getName().equals("currentLag") && result instanceof OptionalLong lag && lag.isPresent()) {
            return OptionalLong.of(lag.getAsLong() + pump.assignment.unfinished((TopicPartition) args[0]));
        }
        return result;
    }

    /**
     * Takes a commit made on the container's own thread, as by a rebalance listener. Its offsets could pass an unfinished
     * record, so what has finished is committed in their place.
     */
    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"})
    private void commit(boolean sync, Object[] args) {
        Map<TopicPartition, OffsetAndMetadata> given = args.length > 0 && args[0] instanceof Map<?, ?> named
                ? Map.copyOf((Map<TopicPartition, OffsetAndMetadata>) named)
                : Map.of();
        Object last = args.length > 0 ? args[args.length - 1] : null;
        Duration timeout = last instanceof Duration own
                ? own
                : shared.read(scheduler -> scheduler.plan.waits().commit());
        if (args.length == 0 || !(args[0] instanceof Map)) {
            warnIfRecordsAreOpen();
        }
        Map<TopicPartition, OffsetAndMetadata> starts = takeOffsets(given);
        pump.client.call(ignored -> {
            pump.commits.commitStart(starts, timeout);
            return null;
        });
        shared.update(scheduler -> scheduler
                .buffer
                .partitions(starts.keySet())
                .forEach(partition -> partition.offsets.inherit(Objects.requireNonNull(starts.get(partition.id)))));
        if (!sync) {
            pump.commits.nextCommit().whenComplete((done, failure) -> {
                if (last instanceof OffsetCommitCallback callback) {
                    callback.onComplete(given, (Exception) failure);
                }
            });
            pump.commits.commitIfDue();
        } else if (starts.isEmpty() || starts.size() < given.size()) {
            Exception failure = pump.commits.commitNow(timeout);
            if (failure != null) {
                throw failure instanceof RuntimeException unchecked ? unchecked : new KafkaException(failure);
            }
        }
    }

    /**
     * The offsets acknowledge the records below them whose calls have returned. A commit without any acknowledges nothing:
     * this thread cannot know what workers have collected. Returns the offsets that say where a new partition begins.
     */
    private Map<TopicPartition, OffsetAndMetadata> takeOffsets(Map<TopicPartition, OffsetAndMetadata> given) {
        given.keySet().forEach(pump.assignment::awaitCommitOf);
        Map<TopicPartition, OffsetAndMetadata> starts = new HashMap<>();
        shared.update(scheduler -> {
            scheduler.seeks.makeRequested();
            for (PartitionQueue<K, V> partition : scheduler.buffer.partitions(given.keySet())) {
                OffsetAndMetadata offset = Objects.requireNonNull(given.get(partition.id));
                if (partition.fetched) {
                    scheduler.workers.forEach(worker ->
                            scheduler.acknowledgments.committed(worker, partition, offset.offset(), ticker.nanos()));
                } else if (pump.assignment.seeks.limitsCommits(partition.id)) {
                    partition.offsets.markUntil(offset.offset());
                } else {
                    starts.put(partition.id, offset);
                }
            }
        });
        return starts;
    }

    private void warnIfRecordsAreOpen() {
        if (!warnedOfCommitWithoutOffsets
                && shared.read(scheduler -> scheduler.acknowledgments.areOpenIn(scheduler.buffer.partitions()))) {
            warnedOfCommitWithoutOffsets = true;
            WatchdogLog.warn(
                    host.name(),
                    "A commit without offsets, made outside the listener's calls, leaves out the records that workers have"
                            + " not acknowledged, so they may be repeated. Acknowledge them, or pass their offsets to the commit.");
        }
    }

    private void assign(Method method, Object[] args) {
        Set<TopicPartition> leaving = new HashSet<>(pump.assignment.assigned);
        partitionsOf(args).forEach(leaving::remove);
        pump.rebalances.revoked(leaving, () -> {});
        Calls.forwardUnchecked(pump.client.direct(), method, args);
        pump.assignment.add(partitionsOf(args));
    }

    /** A subscribed client revokes its partitions as it leaves. One that was assigned them by hand does not. */
    private void leave(Method method, Object[] args) {
        boolean closing = method.getName().equals("close");
        try {
            if (closing || !host.isRunning()) {
                pump.stop();
            }
            if (!pump.assignment.assigned.isEmpty()
                    && pump.client.direct().subscription().isEmpty()) {
                pump.rebalances.revoked(pump.assignment.assigned, () -> {});
            }
        } finally {
            try {
                pump.client.callIgnoringWakeups(client -> Calls.forwardUnchecked(client, method, args));
            } finally {
                pump.assignment.remove(pump.assignment.assigned);
            }
        }
    }

    /** Client 3.9 still has a poll that takes milliseconds. */
    public static Duration timeoutOf(Object argument) {
        return argument instanceof Long millis ? Duration.ofMillis(millis) : (Duration) argument;
    }

    public static long offsetOf(Object argument) {
        return argument instanceof OffsetAndMetadata offset ? offset.offset() : (Long) argument;
    }

    @SuppressWarnings("unchecked")
    public static Collection<TopicPartition> partitionsOf(Object[] args) {
        return (Collection<TopicPartition>) args[0];
    }
}
