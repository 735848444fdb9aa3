package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.ConsumerProxy;
import io.github.kafkawatchdog.internal.consumer.ConsumerRegistry;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Looks once a second for what no event tells of: what runs unannounced, and what has gone without a word. */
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
            scheduleRound();
        }
    }

    private void scheduleRound() {
        try {
            registry.later(PERIOD, this::round);
        } catch (RejectedExecutionException closed) {
            // The roster has closed, and the patrol ends with it.
        }
    }

    private void round() {
        scheduleRound();
        binder.sweep();
        unwatchedContainers.forgetStopped();
        inventory.forEachStreams((streams, name) -> {
            if (streams.isRunning()) {
                unwatchedContainers.name(streams, new Unwatched(name, UnwatchedContainers.STREAMS), streams::isRunning);
            }
        });
        for (MessageListenerContainer container : inventory.containers()) {
            if (container.isRunning() && isSilent(container)) {
                unwatchedContainers.name(
                        container,
                        new Unwatched(ContainerTraits.listener(container), UnwatchedContainers.SILENT),
                        container::isRunning);
            }
        }
    }

    private static boolean isSilent(MessageListenerContainer container) {
        return container instanceof AbstractMessageListenerContainer<?, ?> classic
                && classic.getApplicationEventPublisher() == null
                // One with a seam is named at its first poll.
                && ConsumerProxy.behind(container::metrics) == null;
    }
}
