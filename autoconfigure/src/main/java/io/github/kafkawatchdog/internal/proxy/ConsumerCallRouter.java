package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.dispatch.Dispatcher;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.monitor.ConsumerMetricsRecorder;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.support.Calls;
import java.lang.reflect.Method;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.OptionalLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Routes each call on a bound consumer to the part that deals with it, and the rest to the client. */
public final class ConsumerCallRouter<K, V> {

    private final Consumer<K, V> client;
    private final ConsumerMonitor watch;
    private final Dispatcher<K, V> dispatcher;
    private final Polls<K, V> polls;
    private final Commits commits;
    private final DelegatingRebalanceListener bridge;

    public ConsumerCallRouter(Consumer<K, V> raw, @Nullable SharedClient<K, V> shared, ConsumerMonitor watch) {
        this.client = shared != null ? shared.forContainer() : raw;
        this.watch = watch;
        this.dispatcher = new Dispatcher<>(client, watch.plan(), watch.ticker, new Dispatcher.Host() {
            @Override
            public boolean isJoining() {
                return watch.membership.checkJoining(watch.ticker.nanos());
            }

            @Override
            public void cut() {
                watch.owner.skipIdle(true);
                watch.count(ConsumerMetricsRecorder::cut);
            }
        });
        this.polls = new Polls<>(client, dispatcher, shared, watch);
        this.commits = new Commits(client, dispatcher, watch);
        this.bridge = new DelegatingRebalanceListener(raw, dispatcher, commits, shared, watch);
    }

    /** Takes over what happened before the consumer was bound. */
    public void resume(boolean subscribed, Collection<TopicPartition> assignedByHand) {
        watch.membership.assignedByHand(assignedByHand);
        if (subscribed) {
            watch.membership.subscribed(watch.ticker.nanos());
        }
    }

    public DelegatingRebalanceListener bridge() {
        return bridge;
    }

    @Nullable
    public Object invoke(Method method, Object[] args) throws Throwable {
        return switch (method.getName()) {
            case "poll" -> polls.poll(args[0] instanceof Long millis ? Duration.ofMillis(millis) : (Duration) args[0]);
            case "commitSync", "commitAsync" -> {
                commits.commit(method.getName().equals("commitSync"), args);
                yield null;
            }
            case "position" -> {
                OffsetAndMetadata held = dispatcher.position((TopicPartition) args[0]);
                yield held != null ? held.offset() : Calls.forward(client, method, args);
            }
            case "paused" -> dispatcher.paused();
            case "subscribe", "assign" -> changeSubscription(method, args);
            case "unsubscribe", "close" -> leave(method, args);
            default -> {
                Object result = Calls.forward(client, method, args);
                yield after(method.getName(), args, result);
            }
        };
    }

    /** Takes note of a call that has succeeded. */
    @SuppressWarnings("unchecked")
    private @Nullable Object after(String name, Object[] args, @Nullable Object result) {
        switch (name) {
            case "seek" -> {
                TopicPartition partition = (TopicPartition) args[0];
                long offset = args[1] instanceof OffsetAndMetadata it ? it.offset() : (Long) args[1];
                polls.sought(partition, offset);
                dispatcher.sought(List.of(partition));
                commits.sought(partition, offset);
            }
            case "seekToBeginning", "seekToEnd" -> {
                Collection<TopicPartition> given = (Collection<TopicPartition>) args[0];
                Collection<TopicPartition> partitions = given.isEmpty() ? client.assignment() : given;
                dispatcher.sought(partitions);
                commits.soughtToAnEnd(partitions);
            }
            case "pause" -> {
                dispatcher.pausedOrResumed((Collection<TopicPartition>) args[0], true);
                watch.progress.paused((Collection<TopicPartition>) args[0], watch.ticker.nanos());
            }
            case "resume" -> {
                dispatcher.pausedOrResumed((Collection<TopicPartition>) args[0], false);
                watch.progress.resumed((Collection<TopicPartition>) args[0]);
            }
            case "assignment" -> watch.pace.workMayHaveEnded();
            case "enforceRebalance" -> watch.membership.rebalanceRequested(watch.ticker.nanos());
            case "currentLag" -> {
                return lagWithHeld((TopicPartition) args[0], result);
            }
            default -> {}
        }
        return result;
    }

    private @Nullable Object lagWithHeld(TopicPartition partition, @Nullable Object clients) {
        OffsetAndMetadata held = dispatcher.position(partition);
        if (held != null && clients instanceof OptionalLong lag && lag.isPresent()) {
            return OptionalLong.of(lag.getAsLong() + client.position(partition) - held.offset());
        }
        return clients;
    }

    private @Nullable Object changeSubscription(Method method, Object[] args) throws Throwable {
        dispatcher.rewind();
        Object result = Calls.forward(client, method, args);
        if (method.getName().equals("assign")) {
            watch.assignedByHand(client.assignment());
        } else if (args[0] instanceof Collection<?> topics && topics.isEmpty()) {
            left(false, null);
        } else {
            watch.membership.subscribed(watch.ticker.nanos());
        }
        return result;
    }

    private @Nullable Object leave(Method method, Object[] args) throws Throwable {
        if (watch.isClosed()) {
            return Calls.forward(client, method, args);
        }
        // Throws if another thread is inside the client. That thread goes on, so its held records must stay.
        client.assignment();
        Long uncommitted = null;
        try {
            watch.pace.checkOverrun(watch.ticker.nanos());
            dispatcher.leaving();
            commits.landParked();
            uncommitted = watch.uncommitted();
        } finally {
            watch.membership.leaving();
            try {
                Calls.forward(client, method, args);
            } finally {
                left(method.getName().equals("close"), uncommitted);
            }
        }
        return null;
    }

    private void left(boolean closed, @Nullable Long uncommitted) {
        dispatcher.left();
        watch.owner.skipIdle(false);
        watch.left(closed, uncommitted);
    }
}
