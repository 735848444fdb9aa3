package io.github.kafkawatchdog.internal.container.workers;

import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.ConsumerFactory;

/** Gives a worker's container its virtual consumer, and tells it what the real factory would of its settings. */
record VirtualConsumerFactory<K, V>(Consumer<K, V> consumer, Map<String, Object> config)
        implements ConsumerFactory<K, V> {

    @Override
    public Consumer<K, V> createConsumer(
            @Nullable String groupId,
            @Nullable String clientIdPrefix,
            @Nullable String clientIdSuffix,
            @Nullable Properties properties) {
        return consumer;
    }

    @Override
    public boolean isAutoCommit() {
        return false;
    }

    @Override
    public Map<String, Object> getConfigurationProperties() {
        return config;
    }

    @Override
    public String toString() {
        return "Factory of " + consumer;
    }
}
