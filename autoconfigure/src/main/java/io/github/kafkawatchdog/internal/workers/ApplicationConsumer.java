package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.Formats;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.pump.PumpConsumer;
import io.github.kafkawatchdog.internal.workers.schedule.HandOut;
import io.github.kafkawatchdog.internal.workers.schedule.Scheduler;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * The consumer that a listener, an interceptor or an error handler is given on a worker. Each method does what the real one
 * would if this call had the partition to itself, or throws.
 */
final class ApplicationConsumer<K, V> implements InvocationHandler {

    private static final Object[] NO_ARGUMENTS = {};

    private final Workers<K, V> workers;
    private final WorkerCalls<K, V> calls;

    // Used on the worker's thread.
    private boolean retryingBatch;
    private final Set<TopicPartition> pausedForRetries = new HashSet<>();

    ApplicationConsumer(Workers<K, V> workers, WorkerCalls<K, V> calls) {
        this.workers = workers;
        this.calls = calls;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) {
        Object[] args = given != null ? given : NO_ARGUMENTS;
        // A rebalance listener may use a consumer that it has kept from a call. The pump cannot wait for itself.
        Consumer<K, V> containers =
                method.getDeclaringClass() != Object.class ? workers.host.consumerOfThisThread() : null;
        if (containers != null) {
            return Calls.forwardUnchecked(containers, method, args);
        }
        return switch (method.getName()) {
            case "poll" -> ConsumerRecords.empty();
            case "assignment" -> workers.pump().assignment.assigned;
            case "paused" -> paused();
            case "position" -> position(method, args);
            case "groupMetadata" -> groupMetadata(method, args);
            case "metrics" -> workers.attached().metrics();
            case "partitionsFor", "listTopics", "beginningOffsets", "endOffsets", "offsetsForTimes", "committed" ->
                lookUp(method, args);
            case "subscribe", "assign", "unsubscribe", "close" ->
                throw new UnsupportedOperationException("A worker cannot " + method.getName()
                        + " its consumer. Stop the container, or set workers: 1.");
            case "equals" -> proxy == args[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "toString" -> calls + " of " + workers.host.name();
            default -> command(method, args);
        };
    }

    private @Nullable Object command(Method method, Object[] args) {
        switch (method.getName()) {
            case "commitSync", "commitAsync" -> commit(method.getName().equals("commitSync"), args);
            case "pause" -> setPaused(PumpConsumer.partitionsOf(args), true);
            case "resume" -> setPaused(PumpConsumer.partitionsOf(args), false);
            case "seek" -> seek((TopicPartition) args[0], PumpConsumer.offsetOf(args[1]), null);
            case "seekToBeginning" -> seekToAnEnd(PumpConsumer.partitionsOf(args), true);
            case "seekToEnd" -> seekToAnEnd(PumpConsumer.partitionsOf(args), false);
            case "wakeup" -> workers.attached().consumer().wakeup();
            default -> {
                return askPump(method, args);
            }
        }
        return null;
    }

    private @Nullable Object lookUp(Method method, Object[] args) {
        Object answer = workers.lookups.ask(client -> Calls.forwardUnchecked(client, method, args));
        workers.pump().assignment.seeks.answered(method.getName(), answer, () -> false);
        return answer;
    }

    private @Nullable Object askPump(Method method, Object[] args) {
        return workers.pump().requests.ask(() -> workers.attached().consumer().fromWorker(method, args));
    }

    private @Nullable Object position(Method method, Object[] args) {
        HandOut<K, V> call = calls.current();
        Long sought = call != null ? call.outcome.seeks.get(args[0]) : null;
        if (sought != null) {
            return sought;
        }
        return call != null && call.partition().equals(args[0]) ? (Long) call.position() : askPump(method, args);
    }

    /** It serves to send offsets to a Kafka transaction, which would pass the records that other workers still have. */
    private @Nullable Object groupMetadata(Method method, Object[] args) {
        HandOut<K, V> call = calls.current();
        if (call != null && !call.alone) {
            if (workers.shared.read(Scheduler::orderByPartition)) {
                WatchdogLog.warn(
                        workers.host.name(),
                        "From now on workers run one call a partition at a time, whatever order says. The listener asks for"
                                + " groupMetadata(), and offsets that it sent to a transaction could pass unfinished records.");
            }
            throw calls.abort("This call will be repeated once the partition's earlier records have been handled.");
        }
        Object metadata = askPump(method, args);
        if (call != null && !calls.mayGoOn()) {
            // With the member's present generation, a transaction for a partition that has gone would not be fenced.
            throw calls.abort("This call's partition has gone, and the next owner will handle its record.");
        }
        return metadata;
    }

    private void seekToAnEnd(Collection<TopicPartition> given, boolean beginning) {
        Collection<TopicPartition> partitions = given.isEmpty() ? workers.pump().assignment.assigned : given;
        workers.lookups
                .ask(client -> beginning ? client.beginningOffsets(partitions) : client.endOffsets(partitions))
                .forEach((id, offset) -> seek(id, offset, beginning));
    }

    /** Takes whether the offset is the partition's beginning, if it is one of its ends. */
    private void seek(TopicPartition id, long offset, @Nullable Boolean beginning) {
        if (offset < 0) {
            throw new IllegalArgumentException("seek offset must not be a negative number");
        }
        HandOut<K, V> call = calls.current();
        if (call == null || !call.partition().equals(id)) {
            workers.pump().assignment.requireAssigned(List.of(id));
        }
        if (call != null) {
            usedByListener("it seeks");
            call.close();
            call.outcome.seek(id, offset);
            calls.sought(id);
            return;
        }
        workers.shared.update(scheduler -> scheduler
                .buffer
                .partitions(List.of(id))
                .forEach(partition -> {
                    if (beginning != null) {
                        scheduler.seeks.requestEnd(partition, offset, beginning);
                    } else {
                        scheduler.seeks.request(partition, offset);
                    }
                }));
        workers.shared.pump.call();
    }

    private void usedByListener(String how) {
        if (!calls.isInHandler()) {
            workers.pump().orderByPartitionUnlessSet(how);
        }
    }

    /** A commit finishes this worker's own records below its offsets, and never another's. */
    @SuppressWarnings({"unchecked", "FutureReturnValueIgnored"})
    private void commit(boolean sync, Object[] args) {
        HandOut<K, V> call = calls.current();
        Map<TopicPartition, OffsetAndMetadata> offsets = args.length > 0 && args[0] instanceof Map<?, ?> named
                ? Map.copyOf((Map<TopicPartition, OffsetAndMetadata>) named)
                : positions(call);
        usedByListener("it commits offsets itself");
        offsets.forEach((id, offset) -> {
            calls.offerMetadata(id, offset);
            if (call != null && call.partition().equals(id)) {
                calls.receipt().acknowledgeBelow(offset.offset(), true);
            }
            workers.shared.update(scheduler -> scheduler
                    .buffer
                    .partitions(List.of(id))
                    .forEach(partition -> scheduler.acknowledgments.committed(
                            calls.worker(), partition, offset.offset(), workers.ticker.nanos())));
        });
        Object last = args.length > 0 ? args[args.length - 1] : null;
        if (sync) {
            awaitCommit(
                    last instanceof Duration timeout
                            ? timeout
                            : workers.plan.waits().commit());
        } else if (last instanceof OffsetCommitCallback callback) {
            workers.pump()
                    .commits
                    .nextCommit()
                    .whenComplete((done, failure) -> callback.onComplete(offsets, (Exception) failure));
            workers.shared.pump.call();
        }
    }

    /** All that this worker has been given, in each partition. */
    private Map<TopicPartition, OffsetAndMetadata> positions(@Nullable HandOut<K, V> call) {
        Map<TopicPartition, OffsetAndMetadata> positions = new HashMap<>();
        workers.shared
                .read(scheduler -> scheduler.acknowledgments.endsOf(calls.worker()))
                .forEach((id, end) -> positions.put(id, new OffsetAndMetadata(end)));
        if (call != null) {
            long position = call.outcome.seeks.getOrDefault(call.partition(), call.position());
            positions.put(call.partition(), new OffsetAndMetadata(position));
        }
        return positions;
    }

    void awaitCommit(Duration timeout) {
        HandOut<K, V> call = calls.current();
        requireNotAbandoned(call);
        CompletableFuture<Void> commit = workers.pump().commits.nextCommit();
        workers.shared.pump.call();
        try {
            commit.get(TimeUnit.NANOSECONDS.convert(timeout), TimeUnit.NANOSECONDS);
        } catch (java.util.concurrent.TimeoutException e) {
            throw new TimeoutException("The group did not answer a commit within " + Formats.time(timeout));
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException failure ? failure : new KafkaException(e.getCause());
        }
        requireNotAbandoned(call);
    }

    private static void requireNotAbandoned(@Nullable HandOut<?, ?> call) {
        if (call != null && call.isAbandoned()) {
            throw new CommitFailedException(
                    call.partition() + " is no longer this member's, so nothing was committed.");
        }
    }

    private Set<TopicPartition> paused() {
        Set<TopicPartition> paused = new HashSet<>(workers.pump().assignment.paused());
        if (calls.isOnItsThread()) {
            paused.addAll(pausedForRetries);
        }
        return paused;
    }

    /** A batch's error handler pauses all partitions so that it can poll between its attempts. Other workers go on. */
    private void setPaused(Collection<TopicPartition> partitions, boolean paused) {
        if (!calls.isOnItsThread() || !retryingBatch) {
            workers.pump().assignment.setPaused(partitions, paused);
            workers.shared.pump.call();
        } else if (paused) {
            pausedForRetries.addAll(partitions);
        } else {
            pausedForRetries.clear();
        }
    }

    /** A pause that the error handler leaves behind was meant for the consumer after all. */
    void setRetryingBatch(boolean retrying) {
        retryingBatch = retrying;
        if (!retrying && !pausedForRetries.isEmpty()) {
            pausedForRetries.retainAll(workers.pump().assignment.assigned);
            setPaused(List.copyOf(pausedForRetries), true);
            pausedForRetries.clear();
        }
    }
}
