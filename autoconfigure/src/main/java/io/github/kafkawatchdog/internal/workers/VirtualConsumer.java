package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.pump.PumpConsumer;
import io.github.kafkawatchdog.internal.workers.schedule.HandOut;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The consumer that one worker's container polls. It has no connection: a poll takes records from the scheduler, and a commit
 * says that the call has returned. The application's code never sees it, and gets an {@link ApplicationConsumer}.
 */
final class VirtualConsumer<K, V> implements InvocationHandler {

    private final Workers<K, V> workers;
    private final WorkerCalls<K, V> calls;
    private final Runnable stopContainer;

    VirtualConsumer(Workers<K, V> workers, WorkerCalls<K, V> calls, Runnable stopContainer) {
        this.workers = workers;
        this.calls = calls;
        this.stopContainer = stopContainer;
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object[] args) {
        switch (method.getName()) {
            case "poll" -> {
                return poll(PumpConsumer.timeoutOf(args[0]));
            }
            case "commitSync" -> committed(args[0]);
            case "assignment", "paused" -> {
                // The scheduler sees to both.
                return Set.of();
            }
            case "metrics" -> {
                return workers.attached().metrics();
            }
            case "equals" -> {
                return proxy == args[0];
            }
            case "hashCode" -> {
                return System.identityHashCode(proxy);
            }
            case "toString" -> {
                return calls.toString();
            }
            case "close" -> calls.end();
            case "subscribe", "unsubscribe", "wakeup" -> {
                // Membership is the real consumer's business, and the stop wakes a worker through the scheduler.
            }
            default -> throw new UnsupportedOperationException("A worker's container called " + method.getName());
        }
        return null;
    }

    private ConsumerRecords<K, V> poll(Duration timeout) {
        if (Thread.interrupted()) {
            // Left set, it would fail every call at once, and pass the whole backlog to the recoverer.
            WatchdogLog.warn(workers.host.name(), calls + " was interrupted. The flag is cleared, and it goes on.");
        }
        HandOut<K, V> handOut = calls.next(timeout);
        if (handOut != null) {
            return PollResult.of(handOut, workers.reader);
        }
        if (workers.shared.isStopped()) {
            stopContainer.run();
        }
        return ConsumerRecords.empty();
    }

    @SuppressWarnings("unchecked")
    private void committed(Object offsets) {
        calls.containerCommitted();
        ((Map<TopicPartition, OffsetAndMetadata>) offsets).forEach(calls::offerMetadata);
    }
}
