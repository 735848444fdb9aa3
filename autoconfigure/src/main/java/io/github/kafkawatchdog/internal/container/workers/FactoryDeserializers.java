package io.github.kafkawatchdog.internal.container.workers;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.support.serializer.ErrorHandlingDeserializer;

/**
 * Lets workers take over the deserializer objects that a consumer factory was given. The factory puts those into every client
 * that it makes, whatever the client's settings say, and the client closes them.
 */
public final class FactoryDeserializers {

    /** Set while workers make a client: what that gets in the place of each of the factory's objects. */
    private static final ThreadLocal<UnaryOperator<Deserializer<?>>> SUBSTITUTE = new ThreadLocal<>();

    private FactoryDeserializers() {}

    /** What the factory gives in the place of its own object during a replacement. */
    static final class Bytes<T> implements Deserializer<T> {

        final Deserializer<T> original;

        Bytes(Deserializer<T> original) {
            this.original = original;
        }

        @Override
        @SuppressWarnings("unchecked")
        public T deserialize(String topic, byte[] data) {
            return (T) data;
        }
    }

    /** Takes a test of whether this thread is starting a container. To all other code the factory stays as it was. */
    public static <K, V> void install(ConsumerFactory<K, V> factory, BooleanSupplier startsContainer) {
        if (factory instanceof DefaultKafkaConsumerFactory<K, V> standard) {
            Deserializer<K> key = fixedObject(standard::getKeyDeserializer);
            Deserializer<V> value = fixedObject(standard::getValueDeserializer);
            if (key != null) {
                standard.setKeyDeserializerSupplier(() -> supply(key, startsContainer));
            }
            if (value != null) {
                standard.setValueDeserializerSupplier(() -> supply(value, startsContainer));
            }
        }
    }

    /** Null for a class name, for what is installed already, and for a supplier of new objects, which has no getter. */
    private static <T> @Nullable Deserializer<T> fixedObject(Supplier<@Nullable Deserializer<T>> getter) {
        Deserializer<T> first = whileReplacing(getter);
        return first != null && !(first instanceof Bytes) && first == getter.get() ? first : null;
    }

    @SuppressWarnings("unchecked")
    private static <T> Deserializer<T> supply(Deserializer<T> original, BooleanSupplier startsContainer) {
        UnaryOperator<Deserializer<?>> substitute = SUBSTITUTE.get();
        if (substitute != null) {
            return (Deserializer<T>) substitute.apply(original);
        } else if (!startsContainer.getAsBoolean()) {
            return original;
        }
        KeptOpen<T> keptOpen = new KeptOpen<>(original);
        return original instanceof ErrorHandlingDeserializer ? new ErrorHandlingKeptOpen<>(keptOpen) : keptOpen;
    }

    static <T extends @Nullable Object> T whileReplacing(Supplier<T> action) {
        return substituting(Bytes::new, action);
    }

    static <T extends @Nullable Object> T substituting(UnaryOperator<Deserializer<?>> substitute, Supplier<T> action) {
        SUBSTITUTE.set(substitute);
        try {
            return action.get();
        } finally {
            SUBSTITUTE.remove();
        }
    }

    /** The factory's object, except that closing a client that is being replaced leaves it open. */
    private record KeptOpen<T>(Deserializer<T> original) implements Deserializer<T> {

        @Override
        public void configure(Map<String, ?> config, boolean isKey) {
            original.configure(config, isKey);
        }

        @Override
        public T deserialize(String topic, byte[] data) {
            return original.deserialize(topic, data);
        }

        @Override
        public T deserialize(String topic, Headers headers, byte[] data) {
            return original.deserialize(topic, headers, data);
        }

        @Override
        public T deserialize(String topic, Headers headers, ByteBuffer data) {
            return original.deserialize(topic, headers, data);
        }

        @Override
        public void close() {
            if (SUBSTITUTE.get() == null) {
                original.close();
            }
        }
    }

    /** A container looks for this class, to know that a null may stand for a failure. */
    private static final class ErrorHandlingKeptOpen<T> extends ErrorHandlingDeserializer<T> {

        private final KeptOpen<T> keptOpen;

        ErrorHandlingKeptOpen(KeptOpen<T> keptOpen) {
            super(keptOpen);
            this.keptOpen = keptOpen;
        }

        @Override
        public void configure(Map<String, ?> config, boolean isKey) {
            keptOpen.configure(config, isKey);
        }

        @Override
        public T deserialize(String topic, byte @Nullable [] data) {
            return keptOpen.original.deserialize(topic, data);
        }

        @Override
        public T deserialize(String topic, Headers headers, byte @Nullable [] data) {
            return keptOpen.original.deserialize(topic, headers, data);
        }
    }
}
