package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.WorkersHost.Caller;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The consumer that one worker's container polls. It has no connection: a poll takes records from the scheduler, a commit
 * says that they have finished, and a seek back to them asks for a retry. What needs the real client goes to the pump.
 *
 * <p>Like any consumer it belongs to one thread, and only {@code wakeup()} and {@code metrics()} are for others.
 */
final class VirtualConsumer<K, V> implements InvocationHandler {

    private static final Object[] NO_ARGUMENTS = {};

    private final int number;
    private final Workers<K, V> workers;
    private final SharedScheduler<K, V> shared;
    private final WorkersHost host;

    private @Nullable HandOut<K, V> handOut;

    /** Who has paused this worker. It is all or nothing, since a worker's records are of one partition at a time. */
    private @Nullable Caller pausedBy;

    VirtualConsumer(int number, Workers<K, V> workers, SharedScheduler<K, V> shared, WorkersHost host) {
        this.number = number;
        this.workers = workers;
        this.shared = shared;
        this.host = host;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] given) {
        Object[] args = given != null ? given : NO_ARGUMENTS;
        return switch (method.getName()) {
            case "poll" -> poll(PumpConsumer.timeoutOf(args[0]));
            case "assignment" -> assignment();
            case "paused" -> isPausedByFramework() ? assignment() : workers.paused();
            case "position" -> {
                Long position = positionIn((TopicPartition) args[0]);
                yield position != null ? position : askPump(method, args);
            }
            case "metrics" -> workers.metrics();
            case "equals" -> proxy == args[0];
            case "hashCode" -> System.identityHashCode(proxy);
            case "toString" -> "Worker " + number + " of " + host.name();
            default -> command(method, args);
        };
    }

    private @Nullable Object command(Method method, Object[] args) {
        switch (method.getName()) {
            case "commitSync", "commitAsync" -> commit(args);
            case "wakeup" -> shared.wakeup(number);
            case "pause", "resume" -> pauseOrResume(method, args);
            case "seek" -> seek(method, args);
            case "subscribe", "assign", "unsubscribe" -> {
                // Membership is the real consumer's business.
            }
            case "close" -> {
                handOut = null;
                shared.close(number);
            }
            default -> {
                return askPump(method, args);
            }
        }
        return null;
    }

    private ConsumerRecords<K, V> poll(Duration timeout) {
        if (pausedBy == Caller.APPLICATION && caller() == Caller.CONTAINER) {
            pausedBy = null;
        }
        if (Thread.interrupted()) {
            // Left set, it would fail every call at once, and this worker would pass the whole backlog to the
            // recoverer.
            WatchdogLog.warn(
                    host.name(), "Worker " + number + " was interrupted. The flag is cleared, and it goes on.");
        }
        Pause pause = pause();
        HandOut<K, V> last = handOut;
        if (last != null && pause.ends(last)) {
            handOut = null;
        }
        HandOut<K, V> next = shared.poll(number, pause, TimeUnit.NANOSECONDS.convert(timeout));
        if (next == null || next == last) {
            return ConsumerRecords.empty();
        }
        handOut = next;
        return next.asPollResult();
    }

    private Pause pause() {
        if (pausedBy != Caller.CONTAINER) {
            return pausedBy == null ? Pause.NONE : Pause.WITHIN_CALL;
        }
        return host.isPauseRequested() ? Pause.REQUESTED : Pause.KEEPING_RECORDS;
    }

    boolean isPausedByFramework() {
        return pausedBy == Caller.CONTAINER || pausedBy == Caller.ERROR_HANDLER;
    }

    boolean isAbandoned() {
        return handOut != null && handOut.abandoned;
    }

    /** Never empty while it has records: a container that keeps some for later does not pause an empty assignment. */
    private Set<TopicPartition> assignment() {
        Set<TopicPartition> assigned = workers.assigned();
        return assigned.isEmpty() && handOut != null ? Set.of(handOut.partition.id) : assigned;
    }

    @SuppressWarnings({"unchecked", "ReferenceEquality"})
    private void commit(Object[] args) {
        Object last = args.length > 0 ? args[args.length - 1] : null;
        if (handOut != null && last != Workers.CONTAINER_COMMIT) {
            // The call may yet fail, and its error handler must not find that later records were begun.
            handOut.close();
        }
        Map<TopicPartition, OffsetAndMetadata> offsets = args.length > 0 && args[0] instanceof Map<?, ?> named
                ? (Map<TopicPartition, OffsetAndMetadata>) named
                : positions();
        offsets.forEach(this::acknowledge);
        if (last instanceof OffsetCommitCallback callback) {
            callback.onComplete(offsets, null);
        }
    }

    private Map<TopicPartition, OffsetAndMetadata> positions() {
        return handOut != null ? Map.of(handOut.partition.id, new OffsetAndMetadata(handOut.position())) : Map.of();
    }

    private void acknowledge(TopicPartition id, OffsetAndMetadata commit) {
        if (!commit.metadata().isEmpty()) {
            shared.update(scheduler ->
                    Assignment.queues(scheduler, Set.of(id)).forEach(partition -> partition.offsets.offer(commit)));
        }
        if (handOut == null || !handOut.partition.id.equals(id) || !handOut.acknowledge(commit.offset())) {
            shared.acknowledge(number, id, commit.offset());
        }
    }

    /** An application's pause is of the partition, for all workers. Its own worker stays paused until its call ends. */
    private void pauseOrResume(Method method, Object[] args) {
        Caller caller = caller();
        if (caller == Caller.APPLICATION) {
            askPump(method, args);
        }
        if (caller != Caller.APPLICATION || pausedBy == null) {
            pausedBy = method.getName().equals("pause") ? caller : null;
        }
    }

    private void seek(Method method, Object[] args) {
        boolean retry = handOut != null
                && handOut.partition.id.equals(args[0])
                && caller() != Caller.CONTAINER
                && handOut.seek(PumpConsumer.offsetOf(args[1]));
        // If the partition has gone and come back, this call's place in it says nothing of the new assignment's.
        if (!retry && !(handOut != null && handOut.abandoned && handOut.partition.id.equals(args[0]))) {
            askPump(method, args);
        }
    }

    /** Null unless the worker is at work in that partition, and nobody has sought it since. */
    private @Nullable Long positionIn(TopicPartition id) {
        return handOut != null && handOut.partition.id.equals(id) && !handOut.positionMoved ? handOut.position() : null;
    }

    private @Nullable Object askPump(Method method, Object[] args) {
        return workers.askPump(method, args, handOut != null ? Seeks.Origin.CALL : Seeks.Origin.OUTSIDE);
    }

    private Caller caller() {
        return host.callerOf(StackWalker.getInstance()
                .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                        .dropWhile(VirtualConsumer.class.getName()::equals)
                        .skip(1) // the proxy
                        .findFirst())
                .orElseThrow());
    }
}
