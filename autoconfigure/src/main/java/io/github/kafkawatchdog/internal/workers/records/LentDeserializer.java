package io.github.kafkawatchdog.internal.workers.records;

import java.nio.ByteBuffer;
import java.util.concurrent.locks.Lock;
import java.util.function.Supplier;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;

/** Uses a deserializer under its owner's lock, and leaves it to the owner to configure and close. */
record LentDeserializer<T>(Deserializer<T> deserializer, Lock lock) implements Deserializer<T> {

    @Override
    public T deserialize(String topic, byte[] data) {
        return locked(() -> deserializer.deserialize(topic, data));
    }

    @Override
    public T deserialize(String topic, Headers headers, ByteBuffer data) {
        return locked(() -> deserializer.deserialize(topic, headers, data));
    }

    private T locked(Supplier<T> call) {
        lock.lock();
        try {
            return call.get();
        } finally {
            lock.unlock();
        }
    }
}
