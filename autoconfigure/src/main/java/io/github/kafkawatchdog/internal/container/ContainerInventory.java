package io.github.kafkawatchdog.internal.container;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Stream;
import org.springframework.beans.factory.config.DestructionAwareBeanPostProcessor;
import org.springframework.context.Lifecycle;
import org.springframework.kafka.listener.ListenerContainerRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * The containers and Kafka Streams applications that a context has now. It notes beans as they come and go, since asking
 * the bean factory could create lazy beans, or wait for its lock, on a consumer's or the watchdog's thread.
 */
public final class ContainerInventory implements DestructionAwareBeanPostProcessor {

    /** By name, since it cannot be linked without kafka-streams. */
    private static final String STREAMS = "org.springframework.kafka.config.StreamsBuilderFactoryBean";

    /** The beans and their names. Weak, since Spring never destroys a prototype bean. Guarded by this. */
    private final Map<Object, String> beans = new WeakHashMap<>();

    @Override
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (isOfInterest(bean)) {
            synchronized (this) {
                beans.put(bean, name);
            }
        }
        return bean;
    }

    @Override
    public boolean requiresDestruction(Object bean) {
        return isOfInterest(bean);
    }

    @Override
    public synchronized void postProcessBeforeDestruction(Object bean, String name) {
        beans.remove(bean);
    }

    /** Returns the containers that are beans or are in a listener registry. */
    Set<MessageListenerContainer> containers() {
        Set<MessageListenerContainer> containers = new HashSet<>();
        for (Object bean : snapshot().keySet()) {
            if (bean instanceof MessageListenerContainer container) {
                containers.add(container);
            } else if (bean instanceof ListenerContainerRegistry registry) {
                containers.addAll(registry.getListenerContainers());
            }
        }
        return containers;
    }

    void forEachStreams(BiConsumer<Lifecycle, String> action) {
        snapshot().forEach((bean, name) -> {
            if (isStreams(bean)) {
                action.accept((Lifecycle) bean, name);
            }
        });
    }

    private synchronized Map<Object, String> snapshot() {
        return new HashMap<>(beans);
    }

    private static boolean isOfInterest(Object bean) {
        return bean instanceof MessageListenerContainer || bean instanceof ListenerContainerRegistry || isStreams(bean);
    }

    private static boolean isStreams(Object bean) {
        return bean instanceof Lifecycle
                && Stream.<Class<?>>iterate(bean.getClass(), Objects::nonNull, Class::getSuperclass)
                        .anyMatch(type -> type.getName().equals(STREAMS));
    }
}
