package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.client.ObservedBatch;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.workers.Workers;
import io.github.kafkawatchdog.internal.workers.pump.PumpConsumer;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Hands a container's calls to its workers' pump. The pump's own calls reach the client unchanged, and are reported. */
final class WorkersRouter<K, V> implements Router {

    private final Workers<K, V> workers;
    private final Consumer<K, V> client;
    private final ConsumerContext context;
    private final ConsumerObserver observer;
    private final Reporting reporting;
    private boolean closed;

    WorkersRouter(Workers<K, V> workers, Consumer<K, V> client, ConsumerContext context, boolean subscribed) {
        this.workers = workers;
        this.client = client;
        this.context = context;
        this.observer = context.observer();
        this.reporting = new Reporting(client, context, new ClientQueries(client, client::paused, any -> null));
        if (subscribed) {
            observer.subscribed();
        } else {
            observer.assignedByHand(client.assignment());
        }
        workers.attach(
                Calls.consumerProxy((proxy, method, args) -> fromPump(method, args != null ? args : new Object[0])),
                client);
    }

    @Override
    public @Nullable Object invoke(Method method, Object[] args) {
        return workers.invoke(method, args);
    }

    @Override
    public void onChange(Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        reporting.partitionsChanged(change, partitions);
        reporting.callBack(
                change,
                partitions,
                changed -> workers.onChange(change, changed, () -> RebalanceCallbacks.tell(users, change, partitions)));
    }

    @Override
    public void stopping() {
        workers.stop();
    }

    /** The pump always polls with a {@link Duration}, and commits with offsets and with a timeout or a callback. */
    private @Nullable Object fromPump(Method method, Object[] args) {
        switch (method.getName()) {
            case "poll" -> {
                Duration timeout = (Duration) args[0];
                return reporting.poll(context.ticker().nanos(), timeout, () -> {}, () -> poll(timeout));
            }
            case "commitSync" -> context.reportCommit(offsetsOf(args), () -> forward(method, args));
            case "commitAsync" ->
                forward(method, args[0], context.reportingCommit(offsetsOf(args), (OffsetCommitCallback) args[1]));
            case "unsubscribe", "close" -> leave(method, args);
            default -> {
                Object result = forward(method, args);
                called(method.getName(), args);
                return result;
            }
        }
        return null;
    }

    private ConsumerRecords<K, V> poll(Duration timeout) {
        ConsumerRecords<K, V> records = client.poll(timeout);
        if (records.isEmpty()) {
            return records;
        }
        observer.fetched(records);
        return new ObservedBatch<>(records);
    }

    private void called(String name, Object[] args) {
        switch (name) {
            case "seek" -> observer.sought((TopicPartition) args[0], PumpConsumer.offsetOf(args[1]));
            case "seekToBeginning", "seekToEnd" -> observer.soughtToAnEnd(PumpConsumer.partitionsOf(args));
            case "subscribe" -> observer.subscribed();
            case "assign" -> observer.assignedByHand(client.assignment());
            default -> reporting.called(name, args);
        }
    }

    private void leave(Method method, Object[] args) {
        if (closed) {
            forward(method, args);
        } else {
            closed = method.getName().equals("close");
            reporting.leave(closed, () -> {}, () -> forward(method, args));
        }
    }

    private @Nullable Object forward(Method method, Object... args) {
        return Calls.forwardUnchecked(client, method, args);
    }

    @SuppressWarnings("unchecked")
    private static Map<TopicPartition, OffsetAndMetadata> offsetsOf(Object[] args) {
        return (Map<TopicPartition, OffsetAndMetadata>) args[0];
    }
}
