package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.report.Unwatched;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ConsumerPostProcessor;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;

/** Puts a proxy around the consumers that one factory makes for containers. */
final class ProxyingConsumerPostProcessor<K, V> implements ConsumerPostProcessor<K, V>, ConsumerProxy.Origin {

    private final ConsumerFactory<K, V> factory;
    private final Supplier<UnwatchedContainers> unwatchedContainers;

    ProxyingConsumerPostProcessor(ConsumerFactory<K, V> factory, Supplier<UnwatchedContainers> unwatchedContainers) {
        this.factory = factory;
        this.unwatchedContainers = unwatchedContainers;
    }

    /** Other code gets the client itself, which it may well cast to {@code KafkaConsumer}. */
    @Override
    public Consumer<K, V> apply(Consumer<K, V> consumer) {
        return isStartingAContainer() ? ConsumerProxy.around(consumer, this) : consumer;
    }

    static boolean isStartingAContainer() {
        return StackWalker.getInstance()
                .walk(frames -> frames.anyMatch(ProxyingConsumerPostProcessor::startsContainer));
    }

    private static boolean startsContainer(StackWalker.StackFrame frame) {
        return frame.getClassName().equals(KafkaMessageListenerContainer.class.getName())
                && frame.getMethodName().equals("doStart");
    }

    ConsumerFactory<K, V> factory() {
        return factory;
    }

    @Override
    public Map<String, Object> config() {
        return factory.getConfigurationProperties();
    }

    /** Without its container, nothing tells whether this consumer commits by itself, so it cannot be protected. */
    @Override
    public void polledUnclaimed(ConsumerProxy<?, ?> unclaimed) {
        Thread thread = Thread.currentThread();
        unwatchedContainers
                .get()
                .name(
                        unclaimed,
                        new Unwatched(unclaimed.clientId(), UnwatchedContainers.SILENT),
                        () -> thread.isAlive() && !unclaimed.isClosed());
    }

    /** Makes this the factory's last post-processor. Returns false if the factory takes none. */
    boolean install() {
        // Last is outermost, and only there can a batch be cut.
        if (!isLast()) {
            try {
                List.copyOf(factory.getPostProcessors()).stream()
                        .filter(ProxyingConsumerPostProcessor.class::isInstance)
                        .forEach(factory::removePostProcessor);
                factory.addPostProcessor(this);
            } catch (UnsupportedOperationException refused) {
                return false;
            }
        }
        return isLast();
    }

    private boolean isLast() {
        List<ConsumerPostProcessor<K, V>> processors = factory.getPostProcessors();
        return !processors.isEmpty() && processors.get(processors.size() - 1) instanceof ProxyingConsumerPostProcessor;
    }

    /** Returns a factory that does all that this one does, and applies this to each consumer. */
    @SuppressWarnings("unchecked")
    ConsumerFactory<K, V> delegating() {
        InvocationHandler handler = (proxy, method, args) -> {
            if (method.getName().equals("equals")) {
                return proxy == args[0];
            }
            Object result = Calls.forward(factory, method, args);
            return result instanceof Consumer<?, ?> consumer ? apply((Consumer<K, V>) consumer) : result;
        };
        return (ConsumerFactory<K, V>) Proxy.newProxyInstance(
                ConsumerFactory.class.getClassLoader(), new Class<?>[] {ConsumerFactory.class}, handler);
    }
}
