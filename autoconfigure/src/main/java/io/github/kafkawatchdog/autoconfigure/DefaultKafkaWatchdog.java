package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.container.ConsumerFactoryBeanPostProcessor;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.springframework.kafka.core.ConsumerFactory;

/** The public API, over the registry of consumers. */
final class DefaultKafkaWatchdog implements KafkaWatchdog {

    private final ConsumerRegistry registry;
    private final ConsumerFactoryBeanPostProcessor factoryPostProcessor;

    DefaultKafkaWatchdog(ConsumerRegistry registry, ConsumerFactoryBeanPostProcessor factoryPostProcessor) {
        this.registry = registry;
        this.factoryPostProcessor = factoryPostProcessor;
    }

    @Override
    public List<ConsumerReport> consumers() {
        return registry.reports();
    }

    @Override
    public List<Unwatched> unwatched() {
        return registry.unwatched();
    }

    @Override
    public List<WatchdogEvent> history() {
        return registry.history();
    }

    @Override
    public <K, V> ConsumerFactory<K, V> protect(ConsumerFactory<K, V> factory) {
        return factoryPostProcessor.protect(factory);
    }

    @Override
    public <K, V> Consumer<K, V> watch(String name, Consumer<K, V> consumer, Map<?, ?> config) {
        if (!registry.settingsByListener().anyEnabled()) {
            return consumer;
        }
        if (ConsumerProxy.behind(consumer::metrics) != null
                || !consumer.subscription().isEmpty()) {
            // Its rebalances would pass unseen, and held records could be handed out after their partition had gone.
            throw new IllegalArgumentException("Consumer '" + name
                    + "' has subscribed or is watched already. Call watch() once, before subscribe().");
        }
        // As the client reads it: 4.x honours the defaults of a Properties, and 3.9 does not.
        Map<String, Object> settings = new AbstractConfig(new ConfigDef(), config, false).originals();
        if (settings.get(ConsumerConfig.GROUP_ID_CONFIG) == null && hasGroup(consumer)) {
            // It would be taken for one that never commits by itself, and held records could be committed.
            throw new IllegalArgumentException(
                    "Consumer '" + name
                            + "' has a group, but its config has no group.id. Give watch() all the settings that it was made with.");
        }
        ConsumerProxy<K, V> proxy = ConsumerProxy.of(consumer, () -> settings);
        return registry.bind(proxy, () -> name, ClientSettings.from(settings)) != null ? proxy.consumer() : consumer;
    }

    /** By its metrics, since a {@code MockConsumer} always claims a group. */
    private static boolean hasGroup(Consumer<?, ?> consumer) {
        return consumer.metrics().keySet().stream().anyMatch(it -> it.name().equals("heartbeat-total"));
    }
}
