package io.github.kafkawatchdog.sample.deployment;

import java.util.Objects;
import org.springframework.beans.factory.config.AutowireCapableBeanFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.stereotype.Component;

/**
 * Turns a {@code @KafkaListener} into any number of containers, each standing for one instance of a service. They come
 * from Boot's own factories, so the watchdog finds them as it finds any other.
 */
@Component
public class ListenerContainers {

    private final AutowireCapableBeanFactory beans;
    private final KafkaListenerEndpointRegistry registry;

    ListenerContainers(AutowireCapableBeanFactory beans, KafkaListenerEndpointRegistry registry) {
        this.beans = beans;
        this.registry = registry;
        registry.setAlwaysStartAfterRefresh(false);
    }

    /** A container, not yet started, for the one annotated method of {@code listener}, whose id is {@code id}. */
    public synchronized MessageListenerContainer create(
            Object listener, String id, String client, CommonErrorHandler errorHandler) {
        // The registry takes an id only once, and DeclaredListeners may have used it.
        registry.unregisterListenerContainer(id);
        beans.initializeBean(listener, client);
        ConcurrentMessageListenerContainer<?, ?> container = (ConcurrentMessageListenerContainer<?, ?>)
                Objects.requireNonNull(registry.unregisterListenerContainer(id));
        container.setCommonErrorHandler(errorHandler);
        container.setAlwaysClientIdSuffix(false);
        container.getContainerProperties().setClientId(client);
        // Spring never closes a consumer whose last synchronous commit fails, as that of an evicted one does. A real
        // instance would exit anyway; here it would leak. The watchdog counts the commits that fail.
        container.getContainerProperties().setSyncCommits(false);
        container.getContainerProperties().setCommitCallback((offsets, failure) -> {});
        return container;
    }
}
