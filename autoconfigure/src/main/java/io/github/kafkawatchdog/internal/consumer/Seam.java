package io.github.kafkawatchdog.internal.consumer;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.support.Calls;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Method;
import java.util.AbstractMap;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The one place where the watchdog gets between a container and Kafka: a proxy around the consumer.
 *
 * <p>A container makes and subscribes its consumer before it says who it is, so a seam starts unbound. Until it is
 * bound it only wraps the rebalance listener, and a consumer that nobody binds behaves as if it had no seam.
 */
public final class Seam<K, V> implements InvocationHandler {

    private final Consumer<K, V> client;
    private final Supplier<Map<String, Object>> factoryConfig;
    private volatile @Nullable Decorated<K, V> decorated;
    private volatile boolean subscribed;
    private volatile List<TopicPartition> assignedByHand = List.of();

    private Seam(Consumer<K, V> client, Supplier<Map<String, Object>> factoryConfig) {
        this.client = client;
        this.factoryConfig = factoryConfig;
    }

    /** Puts a seam around the consumer, unless it has one. */
    public static <K, V> Consumer<K, V> around(Consumer<K, V> client, Supplier<Map<String, Object>> factoryConfig) {
        return behind(client.metrics()) != null ? client : Calls.consumerProxy(new Seam<>(client, factoryConfig));
    }

    /**
     * Returns the seam whose {@code metrics()} this is. A container shows nothing else of its consumer, and the call
     * passes through any decorator of the user's.
     */
    public static @Nullable Seam<?, ?> behind(@Nullable Map<MetricName, ? extends Metric> metrics) {
        return metrics instanceof SignedMetrics signed ? signed.seam : null;
    }

    public Map<String, Object> factoryConfig() {
        return factoryConfig.get();
    }

    public boolean isBound() {
        return decorated != null;
    }

    Consumer<K, V> client() {
        return client;
    }

    void bind(Decorated<K, V> to) {
        to.resume(subscribed, assignedByHand);
        decorated = to;
    }

    @Override
    @SuppressWarnings("unchecked")
    public @Nullable Object invoke(Object proxy, Method method, Object @Nullable [] args) throws Throwable {
        Object[] arguments = args != null ? args : new Object[0];
        Decorated<K, V> bound = decorated;
        switch (method.getName()) {
            case "equals" -> {
                return proxy == arguments[0];
            }
            case "metrics" -> {
                return new SignedMetrics(this, client.metrics());
            }
            case "subscribe" -> {
                return subscribe(method.getParameterTypes()[0], arguments);
            }
            case "assign" -> assignedByHand = List.copyOf((Collection<TopicPartition>) arguments[0]);
            default -> {}
        }
        return bound != null ? bound.invoke(method, arguments) : Calls.forward(client, method, args);
    }

    private @Nullable Object subscribe(Class<?> topicsType, Object[] args) throws Throwable {
        Method withListener = Consumer.class.getMethod("subscribe", topicsType, ConsumerRebalanceListener.class);
        ConsumerRebalanceListener users = args.length > 1 ? (ConsumerRebalanceListener) args[1] : Bridge.NOBODY;
        // A null listener goes through as it is, for the client to refuse.
        Object[] bridged = {
            args[0], users == null ? null : Bridge.listener((change, partitions) -> relay(change, partitions, users))
        };
        Decorated<K, V> bound = decorated;
        Object result =
                bound != null ? bound.invoke(withListener, bridged) : Calls.forward(client, withListener, bridged);
        subscribed = true;
        return result;
    }

    private void relay(
            PartitionsChanged.Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        Decorated<K, V> bound = decorated;
        if (bound != null) {
            bound.bridge().onChange(change, partitions, users);
        } else {
            Bridge.tell(users, change, partitions);
        }
    }

    private static final class SignedMetrics extends AbstractMap<MetricName, Metric> {

        private final Seam<?, ?> seam;
        private final Map<MetricName, Metric> metrics;

        SignedMetrics(Seam<?, ?> seam, Map<MetricName, ? extends Metric> metrics) {
            this.seam = seam;
            this.metrics = Collections.unmodifiableMap(metrics);
        }

        @Override
        public Set<Entry<MetricName, Metric>> entrySet() {
            return metrics.entrySet();
        }

        @Override
        public @Nullable Metric get(Object name) {
            return metrics.get(name);
        }
    }
}
