package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.container.workers.FactoryDeserializers;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;

/** Has each consumer factory that is a bean, or stands in a container factory bean, put a proxy around its consumers. */
public final class ConsumerFactoryBeanPostProcessor implements BeanPostProcessor, SmartInitializingSingleton {

    private final boolean enabled;
    private final boolean anyWorkers;
    private final Supplier<UnwatchedContainers> unwatchedContainers;

    /** The factories seen until start-up ends. */
    private final Queue<Supplier<@Nullable ConsumerFactory<?, ?>>> seen = new ConcurrentLinkedQueue<>();

    private volatile boolean started;

    /** Takes a supplier, since whatever a post-processor depends on is made too early to be processed itself. */
    public ConsumerFactoryBeanPostProcessor(
            boolean enabled, boolean anyWorkers, Supplier<UnwatchedContainers> unwatchedContainers) {
        this.enabled = enabled;
        this.anyWorkers = anyWorkers;
        this.unwatchedContainers = unwatchedContainers;
    }

    /** Returns the factory itself if it takes post-processors, and otherwise one that delegates to it. */
    public <K, V> ConsumerFactory<K, V> protect(ConsumerFactory<K, V> factory) {
        ProxyingConsumerPostProcessor<K, V> processor =
                new ProxyingConsumerPostProcessor<>(factory, unwatchedContainers);
        shareDeserializers(factory);
        return !enabled || processor.install() ? factory : processor.delegating();
    }

    private void shareDeserializers(ConsumerFactory<?, ?> factory) {
        if (anyWorkers) {
            FaultGuard.run(
                    () -> FactoryDeserializers.install(factory, ProxyingConsumerPostProcessor::isStartingAContainer));
        }
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof ConsumerFactory<?, ?> factory) {
            see(() -> factory);
        } else if (bean instanceof AbstractKafkaListenerContainerFactory<?, ?, ?> containers) {
            see(containers::getConsumerFactory);
        }
        return bean;
    }

    private void see(Supplier<@Nullable ConsumerFactory<?, ?>> source) {
        if (enabled) {
            install(source);
            if (!started) {
                seen.add(source);
            }
        }
    }

    /** Other beans may have added post-processors or swapped factories since, and no container has started yet. */
    @Override
    public void afterSingletonsInstantiated() {
        started = true;
        seen.forEach(this::install);
        seen.clear();
    }

    /** A factory that takes none is not replaced, as that would change a bean's type. Its containers get named. */
    private void install(Supplier<@Nullable ConsumerFactory<?, ?>> source) {
        FaultGuard.run(() -> {
            ConsumerFactory<?, ?> factory = source.get();
            if (factory != null) {
                new ProxyingConsumerPostProcessor<>(factory, unwatchedContainers).install();
                shareDeserializers(factory);
            }
        });
    }
}
