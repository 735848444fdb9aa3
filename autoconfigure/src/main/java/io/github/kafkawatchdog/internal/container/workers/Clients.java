package io.github.kafkawatchdog.internal.container.workers;

import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.workers.records.RawRecordInterceptor;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;

/**
 * Makes the clients that workers need, with the container's own factory and settings.
 *
 * <p>A container makes its client before it says who it is, so that client has the application's deserializers. It has never
 * polled, and is replaced by one that fetches bytes.
 */
final class Clients<K, V> {

    private final ConsumerProxy<K, V> proxy;
    private final ConsumerFactory<K, V> factory;
    private final AbstractMessageListenerContainer<K, V> container;
    private final String clientId;

    /** The factory's settings under the container's. */
    private final Map<String, Object> config = new HashMap<>();

    private final Properties overrides = new Properties();

    Clients(
            ConsumerProxy<K, V> proxy,
            ConsumerFactory<K, V> factory,
            AbstractMessageListenerContainer<K, V> container) {
        this.proxy = proxy;
        this.factory = factory;
        this.container = container;
        this.clientId = proxy.clientId();
        Properties own = container.getContainerProperties().getKafkaConsumerProperties();
        overrides.putAll(own);
        own.stringPropertyNames().forEach(name -> overrides.setProperty(name, own.getProperty(name)));
        overrides.setProperty(ConsumerConfig.ENABLE_AUTO_COMMIT_CONFIG, "false");
        config.putAll(factory.getConfigurationProperties());
        overrides.forEach((name, value) -> config.put(name.toString(), value));
        config.put(ConsumerConfig.CLIENT_ID_CONFIG, clientId);
        config.put(ConsumerConfig.GROUP_ID_CONFIG, container.getGroupId());
    }

    /** Makes a client that never joins the group. Any thread may ask. */
    Consumer<K, V> newLookupConsumer(RecordReader<K, V> reader) {
        Properties lookup = copy(overrides);
        lookup.setProperty(ConsumerConfig.MAX_POLL_RECORDS_CONFIG, "1");
        lookup.setProperty(ConsumerConfig.AUTO_OFFSET_RESET_CONFIG, "none");
        return createBeside(reader, "-lookup", lookup);
    }

    Consumer<K, V> newRateConsumer(RecordReader<K, V> reader) {
        Properties rate = copy(overrides);
        rate.setProperty(ConsumerConfig.ALLOW_AUTO_CREATE_TOPICS_CONFIG, "false");
        return createBeside(reader, "-rate", rate);
    }

    private Consumer<K, V> createBeside(RecordReader<K, V> reader, String suffix, Properties properties) {
        return FactoryDeserializers.substituting(
                reader::lend,
                () -> factory.createConsumer(container.getGroupId(), clientId + suffix, null, properties));
    }

    /** Returns why the client's deserializers cannot be taken out of it, or null if they can. */
    @Nullable
    String whyNoBytes() {
        if (!(factory instanceof DefaultKafkaConsumerFactory)) {
            return "its ConsumerFactory is not a DefaultKafkaConsumerFactory";
        }
        boolean supplied = Stream.of(ownObject(true), ownObject(false))
                .anyMatch(it -> it != null && !(it instanceof FactoryDeserializers.Bytes));
        if (supplied) {
            return "its ConsumerFactory has a Supplier of deserializers";
        }
        boolean named = Stream.of(true, false).allMatch(isKey -> ownObject(isKey) != null || namedClass(isKey) != null);
        return named ? null : "its ConsumerFactory makes deserializers of its own";
    }

    /** Whether equal keys come of equal bytes, even though the client deserializes them. */
    boolean hasKafkasOwnKeyDeserializer() {
        Deserializer<?> own = ownObject(true);
        Class<?> type = own instanceof FactoryDeserializers.Bytes<?> bytes
                ? bytes.original.getClass()
                : own != null ? own.getClass() : namedClass(true);
        return type != null && RecordReader.isKafkasOwn(type);
    }

    private @Nullable Deserializer<?> ownObject(boolean isKey) {
        return FactoryDeserializers.<@Nullable Deserializer<?>>whileReplacing(
                () -> isKey ? factory.getKeyDeserializer() : factory.getValueDeserializer());
    }

    private @Nullable Class<?> namedClass(boolean isKey) {
        Object named = config.get(settingOf(isKey));
        return named != null ? (Class<?>) ConfigDef.parseType(settingOf(isKey), named, ConfigDef.Type.CLASS) : null;
    }

    private static String settingOf(boolean isKey) {
        return isKey ? ConsumerConfig.KEY_DESERIALIZER_CLASS_CONFIG : ConsumerConfig.VALUE_DESERIALIZER_CLASS_CONFIG;
    }

    /** Replaces the client, and gives its deserializers to the reader. If that throws, the container has a plain client. */
    void fetchBytesFor(RecordReader<K, V> reader) {
        Deserializer<K> keys = deserializer(true);
        Deserializer<V> values = deserializer(false);
        Properties plain = copy(overrides);
        proxy.client()
                .groupMetadata()
                .groupInstanceId()
                .ifPresent(id -> plain.setProperty(ConsumerConfig.GROUP_INSTANCE_ID_CONFIG, id));
        Properties bytes = copy(plain);
        bytes.setProperty(settingOf(true), ByteArrayDeserializer.class.getName());
        bytes.setProperty(settingOf(false), ByteArrayDeserializer.class.getName());
        bytes.put(ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG, interceptors());
        bytes.put(RawRecordInterceptor.READER, reader);
        try {
            FactoryDeserializers.whileReplacing(() -> proxy.replaceClient(() -> create(bytes)));
        } catch (RuntimeException e) {
            proxy.replaceClient(() -> create(plain));
            throw e;
        }
        reader.use(keys, values);
    }

    private Consumer<K, V> create(Properties properties) {
        return factory.createConsumer(container.getGroupId(), clientId, null, properties);
    }

    private List<Object> interceptors() {
        String name = ConsumerConfig.INTERCEPTOR_CLASSES_CONFIG;
        List<Object> all = new ArrayList<>(List.of(RawRecordInterceptor.class.getName()));
        all.addAll((List<?>) ConfigDef.parseType(name, config.getOrDefault(name, ""), ConfigDef.Type.LIST));
        return all;
    }

    /** The factory has configured its own object for the first client. One that is named is made as a client makes it. */
    @SuppressWarnings("unchecked")
    private <T> Deserializer<T> deserializer(boolean isKey) {
        if (ownObject(isKey) instanceof FactoryDeserializers.Bytes<?> bytes) {
            return (Deserializer<T>) bytes.original;
        }
        ConfigDef named = new ConfigDef().define(settingOf(isKey), ConfigDef.Type.CLASS, ConfigDef.Importance.HIGH, "");
        AbstractConfig resolved = new AbstractConfig(named, config, false);
        Deserializer<T> deserializer = resolved.getConfiguredInstance(settingOf(isKey), Deserializer.class);
        deserializer.configure(resolved.originals(), isKey);
        return deserializer;
    }

    private static Properties copy(Properties properties) {
        Properties copy = new Properties();
        copy.putAll(properties);
        return copy;
    }
}
