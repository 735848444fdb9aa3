package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Checks once a second for containers that run or have stopped without publishing an event, and for Kafka Streams. */
public final class ContainerScanner implements SmartInitializingSingleton {

    private static final Duration PERIOD = Duration.ofSeconds(1);

    private final ConsumerRegistry registry;
    private final ContainerInventory inventory;
    private final UnwatchedContainers unwatchedContainers;
    private final ContainerBinder binder;

    public ContainerScanner(
            ConsumerRegistry registry,
            ContainerInventory inventory,
            UnwatchedContainers unwatchedContainers,
            ContainerBinder binder) {
        this.registry = registry;
        this.inventory = inventory;
        this.unwatchedContainers = unwatchedContainers;
        this.binder = binder;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (registry.settingsByListener().anyEnabled()) {
            scheduleScan();
        }
    }

    private void scheduleScan() {
        try {
            registry.later(PERIOD, this::scan);
        } catch (RejectedExecutionException closed) {
            // The registry has closed, so scanning ends.
        }
    }

    private void scan() {
        scheduleScan();
        binder.sweep();
        unwatchedContainers.forgetStopped();
        inventory.forEachStreams((streams, name) -> {
            if (streams.isRunning()) {
                unwatchedContainers.name(streams, new Unwatched(name, UnwatchedContainers.STREAMS), streams::isRunning);
            }
        });
        for (MessageListenerContainer container : inventory.containers()) {
            if (container.isRunning() && publishesNoEvents(container)) {
                unwatchedContainers.name(
                        container,
                        new Unwatched(ContainerTraits.listener(container), UnwatchedContainers.SILENT),
                        container::isRunning);
            }
        }
    }

    private static boolean publishesNoEvents(MessageListenerContainer container) {
        return container instanceof AbstractMessageListenerContainer<?, ?> classic
                && classic.getApplicationEventPublisher() == null
                // One whose consumer is proxied is listed at its first poll instead.
                && ConsumerProxy.behind(container::metrics) == null;
    }
}
