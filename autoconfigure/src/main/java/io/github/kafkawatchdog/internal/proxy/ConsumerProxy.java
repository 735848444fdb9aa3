package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.workers.Workers;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.Collection;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * The one place where the watchdog gets between a container and Kafka: a proxy around the consumer.
 *
 * <p>A container makes and subscribes its consumer before it says who it is, so a proxy starts unbound. Until it is
 * bound it only wraps the rebalance listener, and a consumer that nobody binds behaves as if it had no proxy.
 */
public final class ConsumerProxy<K, V> implements InvocationHandler {

    private static final ThreadLocal<AtomicReference<Found>> SEARCH = new ThreadLocal<>();

    private final Origin origin;
    private final AtomicBoolean claimed = new AtomicBoolean();
    private volatile Consumer<K, V> client;
    private volatile @Nullable Router router;
    private volatile @Nullable Runnable onFailure;

    /** Makes the last subscription again, on another client. Null if there has been none. */
    private volatile java.util.function.@Nullable Consumer<Consumer<K, V>> subscription;

    private @Nullable Set<TopicPartition> assignedByHand;
    private volatile boolean closed;

    /** What made the consumer. */
    public interface Origin {

        Map<String, Object> config();

        /** Called once, on the consumer's thread, if it is polled before anyone has claimed it. */
        default void polledUnclaimed(ConsumerProxy<?, ?> proxy) {}
    }

    /**
     * A proxy, and the class that holds it.
     *
     * @param holder the class's name
     */
    public record Found(ConsumerProxy<?, ?> proxy, String holder) {}

    private ConsumerProxy(Consumer<K, V> client, Origin origin) {
        this.client = client;
        this.origin = origin;
    }

    /** Makes the handler of a proxy around a consumer that has none. {@link #consumer} is that proxy. */
    public static <K, V> ConsumerProxy<K, V> of(Consumer<K, V> client, Origin origin) {
        return new ConsumerProxy<>(client, origin);
    }

    public Consumer<K, V> consumer() {
        return Calls.consumerProxy(this);
    }

    /** Puts a proxy around the consumer, unless it has one. */
    public static <K, V> Consumer<K, V> around(Consumer<K, V> client, Origin origin) {
        return behind(client::metrics) != null ? client : of(client, origin).consumer();
    }

    /**
     * Returns the proxy that this call of {@code metrics()} reaches. A container shows nothing else of its consumer, and
     * the call passes through any decorator of the user's.
     */
    public static @Nullable Found behind(Runnable metrics) {
        AtomicReference<Found> found = new AtomicReference<>();
        SEARCH.set(found);
        try {
            metrics.run();
            return found.get();
        } finally {
            SEARCH.remove();
        }
    }

    public Origin origin() {
        return origin;
    }

    public Map<String, Object> factoryConfig() {
        return origin.config();
    }

    /** Returns true for the first caller only, who then answers for this consumer, bound or not. */
    public boolean claim() {
        return claimed.compareAndSet(false, true);
    }

    public boolean isClosed() {
        return closed;
    }

    public String clientId() {
        return new ClientMetrics(client.metrics()).clientId();
    }

    /** From now on, runs this on the caller's thread whenever a call fails, other than by a wakeup. */
    public void onFailure(Runnable action) {
        onFailure = action;
    }

    public Consumer<K, V> client() {
        return client;
    }

    /** Closes a client that has never polled, and makes another with its subscription. Call it before {@link #bind}. */
    public Consumer<K, V> replaceClient(Supplier<Consumer<K, V>> factory) {
        java.util.function.Consumer<Consumer<K, V>> subscribe = subscription;
        if (subscribe == null && assignedByHand == null) {
            assignedByHand = Set.copyOf(client.assignment());
        }
        // First, since the two have one client id.
        client.close();
        client = factory.get();
        if (subscribe != null) {
            subscribe.accept(client);
        } else {
            client.assign(assignedByHand);
        }
        return client;
    }

    /** Lets the workers' calls end, if there are workers. Call it on the consumer's thread. */
    public void stopWorkers() {
        Router bound = router;
        if (bound != null) {
            bound.stopping();
        }
    }

    /**
     * Routes the consumer's calls through the watchdog from now on.
     *
     * @param protecting the plan that {@code protect} has, whatever the mode is now
     */
    public ConsumerCallRouter<K, V> bind(ConsumerContext context, Plan protecting, Executor keepAliveThreads) {
        ConsumerCallRouter<K, V> bound =
                new ConsumerCallRouter<>(new ConsumerParts<>(client, context, protecting, keepAliveThreads));
        claimed.set(true);
        bound.adoptSubscription(subscription != null);
        router = bound;
        return bound;
    }

    /** Routes the consumer's calls to these workers from now on. */
    public ConsumerView bind(ConsumerContext context, Workers<K, V> workers) {
        claimed.set(true);
        router = new WorkersRouter<>(workers, client, context, subscription != null);
        return new ConsumerView(context) {
            @Override
            public WorkersView workers() {
                return workers;
            }
        };
    }

    @Override
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] args) throws Throwable {
        Object[] arguments = args != null ? args : new Object[0];
        switch (method.getName()) {
            case "equals" -> {
                return proxy == arguments[0];
            }
            case "metrics" -> {
                answerSearch();
                return client.metrics();
            }
            case "subscribe" -> {
                return subscribe(method.getParameterTypes()[0], arguments);
            }
            case "poll" -> {
                if (!claimed.get() && claim()) {
                    FaultGuard.run(() -> origin.polledUnclaimed(this));
                }
            }
            case "close" -> closed = true;
            default -> {}
        }
        return call(method, arguments);
    }

    private @Nullable Object call(Method method, Object[] args) throws Throwable {
        Router bound = router;
        try {
            return bound != null ? bound.invoke(method, args) : Calls.forward(client, method, args);
        } catch (RuntimeException e) {
            Runnable action = onFailure;
            if (action != null && !(e instanceof WakeupException)) {
                FaultGuard.run(action);
            }
            throw e;
        }
    }

    private void answerSearch() {
        AtomicReference<Found> search = SEARCH.get();
        if (search != null) {
            String holder = StackWalker.getInstance()
                    .walk(frames -> frames.map(StackWalker.StackFrame::getClassName)
                            .dropWhile(ConsumerProxy.class.getName()::equals)
                            .skip(1) // the proxy
                            .findFirst())
                    .orElseThrow();
            search.set(new Found(this, holder));
        }
    }

    private @Nullable Object subscribe(Class<?> topicsType, Object[] args) throws Throwable {
        Method withListener = Consumer.class.getMethod("subscribe", topicsType, ConsumerRebalanceListener.class);
        ConsumerRebalanceListener users =
                args.length > 1 ? (ConsumerRebalanceListener) args[1] : RebalanceCallbacks.NOBODY;
        // A null listener goes through as it is, for the client to refuse.
        Object[] bridged = {
            args[0],
            users == null ? null : RebalanceCallbacks.listener((change, partitions) -> relay(change, partitions, users))
        };
        Object result = call(withListener, bridged);
        subscription = other -> Calls.forwardUnchecked(other, withListener, bridged);
        return result;
    }

    private void relay(
            PartitionsChanged.Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        Router bound = router;
        if (bound != null) {
            bound.onChange(change, partitions, users);
        } else {
            RebalanceCallbacks.tell(users, change, partitions);
        }
    }
}
