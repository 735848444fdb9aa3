package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.Seam;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.config.AbstractKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ConsumerPostProcessor;

/** Has each consumer factory that is a bean, or stands in a container factory bean, put a seam around its consumers. */
public final class FactorySeams implements BeanPostProcessor, SmartInitializingSingleton {

    private final boolean enabled;

    /** The factories seen until start-up ends. */
    private final Queue<Supplier<@Nullable ConsumerFactory<?, ?>>> seen = new ConcurrentLinkedQueue<>();

    private volatile boolean started;

    private record SeamMaker<K, V>(ConsumerFactory<K, V> factory) implements ConsumerPostProcessor<K, V> {
        @Override
        public Consumer<K, V> apply(Consumer<K, V> consumer) {
            return Seam.around(consumer, factory::getConfigurationProperties);
        }
    }

    public FactorySeams(boolean enabled) {
        this.enabled = enabled;
    }

    /** Makes the seam the factory's last post-processor. Returns false if the factory takes none. */
    public static <K, V> boolean install(ConsumerFactory<K, V> factory) {
        SeamMaker<K, V> maker = new SeamMaker<>(factory);
        List<ConsumerPostProcessor<K, V>> processors = factory.getPostProcessors();
        // Last is outermost: a decorator outside the seam that copied each batch would leave nothing to cut.
        if (processors.isEmpty() || !processors.get(processors.size() - 1).equals(maker)) {
            factory.removePostProcessor(maker);
            factory.addPostProcessor(maker);
        }
        return factory.getPostProcessors().contains(maker);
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
        seen.forEach(FactorySeams::install);
        seen.clear();
    }

    private static void install(Supplier<@Nullable ConsumerFactory<?, ?>> source) {
        ConsumerFactory<?, ?> factory = source.get();
        if (factory != null) {
            install(factory);
        }
    }
}
