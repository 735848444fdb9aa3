package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.dispatch.Dispatcher;
import io.github.kafkawatchdog.internal.dispatch.Seeks;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Calls;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongSupplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Routes each call on a consumer without workers to the part that deals with it, and the rest to the client. */
public final class ConsumerCallRouter<K, V> implements Router {

    private final ConsumerParts<K, V> parts;
    private final Consumer<K, V> client;
    private final OffsetTracker offsets;
    private final Dispatcher<K, V> dispatcher;
    private final ConsumerObserver observer;
    private final DelegatingRebalanceListener rebalances;
    private final Function<Duration, ConsumerRecords<K, V>> fetch;
    private boolean closed;

    ConsumerCallRouter(ConsumerParts<K, V> parts) {
        this.parts = parts;
        this.client = parts.client;
        this.offsets = parts.offsets;
        this.dispatcher = parts.dispatcher;
        this.observer = parts.context.observer();
        this.rebalances = new DelegatingRebalanceListener(parts);
        this.fetch = client::poll;
    }

    public ConsumerView view() {
        return parts;
    }

    /** Follows another plan from the next poll. Any thread may ask. */
    public void follow(Plan plan) {
        parts.polls.follow(plan);
    }

    public boolean mayKeepAlive() {
        return parts.shared != null;
    }

    /** Starts keep-alive if a call needs it. Never blocks. Call it often, from one thread. */
    public void checkKeepAlive() {
        parts.checkKeepAlive();
    }

    /** Takes over what happened before the consumer was bound. */
    void adoptSubscription(boolean subscribed) {
        if (subscribed) {
            subscribed();
        } else {
            parts.remembered.assigned(client.assignment());
            observer.assignedByHand(client.assignment());
        }
    }

    @Override
    public void onChange(Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        rebalances.onChange(change, partitions, users);
    }

    @Override
    public @Nullable Object invoke(Method method, Object[] args) {
        if (SharedClient.isThreadSafe(method)) {
            return Calls.forwardUnchecked(parts.raw, method, args);
        }
        SharedClient<K, V> shared = parts.shared;
        if (shared == null) {
            return route(method, args);
        }
        // Or a rebalance could come between deciding a commit and sending it.
        shared.beginCall();
        try {
            return route(method, args);
        } finally {
            shared.endCall();
        }
    }

    private @Nullable Object route(Method method, Object[] args) {
        dispatcher.reportDelivered();
        return switch (method.getName()) {
            case "poll" ->
                args[0] instanceof Long millis
                        ? parts.polls.poll(Duration.ofMillis(millis), timeout -> pollTheOldWay(method, timeout))
                        : parts.polls.poll((Duration) args[0], fetch);
            case "commitSync", "commitAsync" -> commit(method.getName().equals("commitSync"), args);
            case "position" -> position((TopicPartition) args[0], args.length > 1 ? (Duration) args[1] : null);

            case "seek" -> seek(method, args);
            case "paused" -> dispatcher.paused();
            case "subscribe", "assign" ->
                args[0] instanceof Collection<?> none && none.isEmpty()
                        ? leave(method, args)
                        : changeSubscription(method, args);
            case "unsubscribe", "close" -> leave(method, args);
            default -> after(method.getName(), args, Calls.forwardUnchecked(client, method, args));
        };
    }

    private long position(TopicPartition partition, @Nullable Duration timeout) {
        LongSupplier clients = () -> timeout != null ? client.position(partition, timeout) : client.position(partition);
        Long sought = dispatcher.seeks().waitingPosition(partition, clients);
        if (sought != null) {
            return sought;
        }
        OffsetAndMetadata tracked = offsets.position(partition);
        return tracked != null ? tracked.offset() : clients.getAsLong();
    }

    /** Client 3.9's {@code poll(long)} also waits for an assignment, however short its timeout. */
    @SuppressWarnings("unchecked")
    private ConsumerRecords<K, V> pollTheOldWay(Method method, Duration timeout) {
        return (ConsumerRecords<K, V>)
                Objects.requireNonNull(Calls.forwardUnchecked(client, method, new Object[] {timeout.toMillis()}));
    }

    /** Takes the arguments of any overload of {@code commitSync} or {@code commitAsync}. */
    @SuppressWarnings("unchecked")
    private @Nullable Object commit(boolean sync, Object[] args) {
        Object last = args.length > 0 ? args[args.length - 1] : null;
        Map<TopicPartition, OffsetAndMetadata> requested = args.length > 0 && args[0] instanceof Map<?, ?> given
                ? (Map<TopicPartition, OffsetAndMetadata>) given
                : null;
        if (sync) {
            parts.committer.commitSync(requested, last instanceof Duration timeout ? timeout : null);
        } else {
            parts.committer.commitAsync(requested, last instanceof OffsetCommitCallback callback ? callback : null);
        }
        return null;
    }

    /** Takes note of a call that has succeeded. */
    @SuppressWarnings("unchecked")
    private @Nullable Object after(String name, Object[] args, @Nullable Object result) {
        switch (name) {
            case "beginningOffsets", "endOffsets", "offsetsForTimes" ->
                parts.remembered.atAssignment.answered(name, result, parts.context.owner()::isContainersOwnCall);
            case "seekToBeginning" -> soughtToAnEnd((Collection<TopicPartition>) args[0], Seeks.BEGINNING);
            case "seekToEnd" -> soughtToAnEnd((Collection<TopicPartition>) args[0], Seeks.END);
            case "pause", "resume" ->
                dispatcher.pausedOrResumed((Collection<TopicPartition>) args[0], name.equals("pause"));
            case "groupMetadata" -> dispatcher.groupMetadataAsked();
            case "currentLag" -> {
                return lagWithHeld((TopicPartition) args[0], result);
            }
            default -> {}
        }
        parts.reporting.called(name, args);
        return result;
    }

    private @Nullable Object seek(Method method, Object[] args) {
        TopicPartition partition = (TopicPartition) args[0];
        long offset = args[1] instanceof OffsetAndMetadata it ? it.offset() : (Long) args[1];
        if (!parts.remembered.replacesSeek(partition, offset, () -> position(partition, null))) {
            Calls.forwardUnchecked(client, method, args);
            parts.remembered.sought(partition);
            dispatcher.seeks().sought(partition, offset);
        }
        return null;
    }

    private void soughtToAnEnd(Collection<TopicPartition> given, long end) {
        for (TopicPartition partition : given.isEmpty() ? client.assignment() : given) {
            parts.remembered.sought(partition);
            if (end == Seeks.END) {
                parts.remembered.atAssignment.movedOnPurpose(partition);
            }
            dispatcher.seeks().sought(partition, end);
        }
    }

    private @Nullable Object lagWithHeld(TopicPartition partition, @Nullable Object clients) {
        OffsetAndMetadata tracked = offsets.position(partition);
        if (tracked != null && clients instanceof OptionalLong lag && lag.isPresent()) {
            return OptionalLong.of(lag.getAsLong() + client.position(partition) - tracked.offset());
        }
        return clients;
    }

    /** Held records stay for the partitions that do. A subscription takes the others away in a rebalance. */
    private @Nullable Object changeSubscription(Method method, Object[] args) {
        dispatcher.alignIfAutoCommit();
        if (method.getName().equals("subscribe")) {
            Calls.forwardUnchecked(client, method, args);
            subscribed();
            return null;
        }
        if (parts.context.plan().client().autoCommit()) {
            // The client commits its positions first.
            offsets.preparePositions();
        }
        Set<TopicPartition> before = client.assignment();
        Set<TopicPartition> dropped = new HashSet<>(before);
        Calls.forwardUnchecked(client, method, args);
        Set<TopicPartition> assigned = client.assignment();
        dropped.removeAll(assigned);
        parts.drop(dropped);
        parts.remembered.assigned(
                assigned.stream().filter(it -> !before.contains(it)).toList());
        offsets.revoked(dropped);
        offsets.assigned(assigned);
        observer.assignedByHand(assigned);
        return null;
    }

    private void subscribed() {
        parts.polls.subscribed(true);
        observer.subscribed();
    }

    private @Nullable Object leave(Method method, Object[] args) {
        if (closed) {
            return Calls.forwardUnchecked(client, method, args);
        }
        // Throws if another thread is inside the client. That thread goes on, so its held records must stay.
        client.assignment();
        closed = method.getName().equals("close");
        parts.reporting.leave(closed, this::commitLastWork, () -> {
            try {
                Calls.forwardUnchecked(client, method, args);
            } finally {
                left();
            }
        });
        return null;
    }

    private void commitLastWork() {
        dispatcher.leaving();
        parts.retries.beforeLeaving(dispatcher::pollPaused);
    }

    private void left() {
        parts.polls.subscribed(false);
        dispatcher.left();
        offsets.left();
        parts.remembered.clear();
    }
}
