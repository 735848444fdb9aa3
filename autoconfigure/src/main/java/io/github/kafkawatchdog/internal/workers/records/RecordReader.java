package io.github.kafkawatchdog.internal.workers.records;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BiFunction;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RecordDeserializationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.ListDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each attempt at a record its own key, value and headers, as a consumer that seeks back and fetches again does.
 *
 * <p>Most records are kept as bytes and deserialized for each attempt, so the buffer's size is known, and equal bytes are
 * one key. A record that was deserialized on its way here is kept as it is, and fetched again if it is needed twice.
 */
public final class RecordReader<K, V> {

    /** What a record's objects take in the buffer besides its bytes, and what a header's do. */
    private static final int RECORD_OVERHEAD = 512;

    private static final int HEADER_OVERHEAD = 128;

    /** The size that is assumed of a deserialized object, as a multiple of its bytes. JSON read into maps reaches 14. */
    private static final int EXPANSION = 16;

    /** The key of records that keep their partition's order. */
    public static final Object SHARED_KEY = new Object();

    private final BiFunction<TopicPartition, Long, @Nullable ConsumerRecord<K, V>> fetchAgain;

    /** A deserializer need not be thread-safe. */
    private final Lock lock = new ReentrantLock();

    private @Nullable Deserializer<K> keys;
    private @Nullable Deserializer<V> values;
    private boolean stateless;

    /** What the client's last poll fetched, before other interceptors had it. Used on the consumer's thread. */
    private Map<TopicPartition, List<ConsumerRecord<K, V>>> lastFetch = Map.of();

    /** Takes a function that fetches one record, and returns null if the broker no longer has it. */
    public RecordReader(BiFunction<TopicPartition, Long, @Nullable ConsumerRecord<K, V>> fetchAgain) {
        this.fetchAgain = fetchAgain;
    }

    /** Call it before the first poll of a client that has a {@link RawRecordInterceptor}. */
    public void use(Deserializer<K> keyDeserializer, Deserializer<V> valueDeserializer) {
        keys = keyDeserializer;
        values = valueDeserializer;
        stateless = isKafkasOwn(keyDeserializer.getClass()) && isKafkasOwn(valueDeserializer.getClass());
    }

    /** Kafka's own deserializers keep no state, and make equal keys of equal bytes. A list's delegates to any other. */
    public static boolean isKafkasOwn(Class<?> deserializer) {
        return deserializer.getPackageName().equals(Deserializer.class.getPackageName())
                && deserializer != ListDeserializer.class;
    }

    /** Lets another client use one of this consumer's deserializers, in turn with workers. It is not configured or closed there. */
    public <T> Deserializer<T> lend(Deserializer<T> deserializer) {
        return new LentDeserializer<>(deserializer, lock);
    }

    void fetched(Map<TopicPartition, List<ConsumerRecord<K, V>>> records) {
        lastFetch = records;
    }

    /**
     * Returns a poll's records by partition. One that could not be deserialized looked empty to interceptors, so it is put
     * back in the place of whatever they made of it, and the worker that gets it meets the failure.
     */
    public Map<TopicPartition, List<ConsumerRecord<K, V>>> recordsOf(ConsumerRecords<K, V> polled) {
        Map<TopicPartition, List<ConsumerRecord<K, V>>> records = new LinkedHashMap<>();
        polled.partitions().forEach(partition -> records.put(partition, polled.records(partition)));
        lastFetch.forEach((partition, fetched) -> fetched.forEach(record -> {
            if (record instanceof RawRecord<K, V> raw && raw.lookedEmpty) {
                List<ConsumerRecord<K, V>> mended = new ArrayList<>(records.getOrDefault(partition, List.of()));
                mended.removeIf(copy -> copy.offset() == raw.offset());
                mended.add(raw);
                mended.sort(Comparator.comparingLong(ConsumerRecord::offset));
                records.put(partition, mended);
            }
        }));
        return records;
    }

    /** The last poll's records are in the buffer. */
    public void pollEnded() {
        lastFetch = Map.of();
    }

    /** Returns what is equal for records of one key. Call it on the consumer's thread, before {@link #pollEnded}. */
    public Object keyOf(TopicPartition partition, ConsumerRecord<K, V> record) {
        ConsumerRecord<K, V> fetched = record instanceof RawRecord ? record : beforeInterceptors(partition, record);
        if (fetched instanceof RawRecord<K, V> raw) {
            return raw.keyBytes != null ? new KeyBytes(raw.keyBytes) : SHARED_KEY;
        }
        K key = record.key();
        if (key instanceof byte[] bytes) {
            return new KeyBytes(bytes.clone());
        }
        return key != null && isImmutable(key) ? key : SHARED_KEY;
    }

    private ConsumerRecord<K, V> beforeInterceptors(TopicPartition partition, ConsumerRecord<K, V> record) {
        List<ConsumerRecord<K, V>> fetched = lastFetch.getOrDefault(partition, List.of());
        int index = Collections.binarySearch(fetched, record, Comparator.comparingLong(ConsumerRecord::offset));
        return index >= 0 ? fetched.get(index) : record;
    }

    /** Frees what the record need not keep while it waits, and returns the heap that it then takes. */
    public int prepareForBuffer(ConsumerRecord<K, V> record) {
        long size = (long) Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
        if (record instanceof RawRecord<K, V> raw && !raw.showedMutable) {
            raw.shown = null;
        } else {
            size *= hasImmutableContent(record) ? 2 : EXPANSION;
        }
        for (Header header : record.headers()) {
            // Until both are read, a header holds on to the whole response that it came in.
            byte[] value = header.value();
            size += HEADER_OVERHEAD + header.key().length() + (value != null ? value.length : 0);
        }
        return (int) Math.min(Integer.MAX_VALUE, size + RECORD_OVERHEAD);
    }

    /**
     * Returns the record for one attempt. Any thread may call it.
     *
     * @param again whether an earlier attempt has had it
     * @throws RecordDeserializationException as the client's poll would have
     */
    public ConsumerRecord<K, V> read(ConsumerRecord<K, V> record, boolean again) {
        if (record instanceof RawRecord<K, V> raw && !raw.showedMutable) {
            ConsumerRecord<K, V> fresh = deserialize(raw);
            repeatHeaderChanges(raw, fresh.headers());
            return fresh;
        }
        ConsumerRecord<K, V> fresh = again && !hasImmutableContent(record)
                ? fetchAgain.apply(new TopicPartition(record.topic(), record.partition()), record.offset())
                : null;
        return fresh != null ? fresh : copy(record, record.key(), record.value(), copyOf(record.headers()));
    }

    /** Deserializes a record for an interceptor. Returns null if that fails: an exception would cost the whole poll. */
    @Nullable
    ConsumerRecord<K, V> show(RawRecord<K, V> raw) {
        ConsumerRecord<K, V> shown;
        try {
            shown = deserialize(raw);
        } catch (RecordDeserializationException unreadable) {
            return null;
        }
        // A copy of the record must have what the deserializers did to its headers, such as their report of a failure.
        Header[] deserialized = shown.headers().toArray();
        if (!Arrays.equals(deserialized, raw.uneditedHeaders)) {
            repeatHeaderChanges(raw, shown.headers());
            Arrays.stream(raw.headers().toArray()).map(Header::key).forEach(raw.headers()::remove);
            shown.headers().forEach(raw.headers()::add);
            raw.uneditedHeaders = deserialized;
        }
        return shown;
    }

    private ConsumerRecord<K, V> deserialize(RawRecord<K, V> raw) {
        Headers headers = copyOf(Arrays.asList(raw.fetchedHeaders));
        K key;
        V value;
        if (!stateless) {
            lock.lock();
        }
        try {
            key = deserialize(raw, Objects.requireNonNull(keys), true, headers);
            value = deserialize(raw, Objects.requireNonNull(values), false, headers);
        } finally {
            if (!stateless) {
                lock.unlock();
            }
        }
        return copy(raw, key, value, headers);
    }

    private static <T> @Nullable T deserialize(
            RawRecord<?, ?> raw, Deserializer<T> deserializer, boolean isKey, Headers headers) {
        byte[] bytes = isKey ? raw.keyBytes : raw.valueBytes;
        if (bytes == null) {
            return null;
        }
        try {
            // A deserializer may hand its input on to the listener.
            byte[] own = deserializer.getClass() == StringDeserializer.class ? bytes : bytes.clone();
            return deserializer.deserialize(raw.topic(), headers, ByteBuffer.wrap(own));
        } catch (RuntimeException e) {
            RecordDeserializationException.DeserializationExceptionOrigin origin = isKey
                    ? RecordDeserializationException.DeserializationExceptionOrigin.KEY
                    : RecordDeserializationException.DeserializationExceptionOrigin.VALUE;
            TopicPartition partition = new TopicPartition(raw.topic(), raw.partition());
            throw new RecordDeserializationException(
                    origin,
                    partition,
                    raw.offset(),
                    raw.timestamp(),
                    raw.timestampType(),
                    raw.keyBytes != null ? ByteBuffer.wrap(raw.keyBytes.clone()) : null,
                    raw.valueBytes != null ? ByteBuffer.wrap(raw.valueBytes.clone()) : null,
                    headers,
                    "The %s of %s@%d cannot be deserialized"
                            .formatted(isKey ? "key" : "value", partition, raw.offset()),
                    e);
        }
    }

    /** In the client, deserializers have the headers first, and interceptors after them. */
    private static void repeatHeaderChanges(RawRecord<?, ?> raw, Headers headers) {
        Header[] current = raw.headers().toArray();
        if (Arrays.equals(current, raw.uneditedHeaders)) {
            return;
        }
        List<Header> added = new ArrayList<>(Arrays.asList(current));
        Set<String> removed = new HashSet<>();
        for (Header unedited : raw.uneditedHeaders) {
            if (!added.remove(unedited)) {
                removed.add(unedited.key());
            }
        }
        removed.forEach(headers::remove);
        copyOf(added).forEach(headers::add);
    }

    private static Headers copyOf(Iterable<Header> headers) {
        // The client's own class of headers is not public API, but a new record has an empty one.
        Headers copy = new ConsumerRecord<>("", 0, 0, null, null).headers();
        for (Header header : headers) {
            if (header.getClass().getName().startsWith("org.apache.kafka.")) {
                byte[] value = header.value();
                copy.add(header.key(), value != null ? value.clone() : null);
            } else {
                // Spring believes a deserializer's report of a failure only in a header of its own class.
                copy.add(header);
            }
        }
        return copy;
    }

    private static <K, V> ConsumerRecord<K, V> copy(
            ConsumerRecord<K, V> record, @Nullable K key, @Nullable V value, Headers headers) {
        return new ConsumerRecord<>(
                record.topic(),
                record.partition(),
                record.offset(),
                record.timestamp(),
                record.timestampType(),
                record.serializedKeySize(),
                record.serializedValueSize(),
                key,
                value,
                headers,
                record.leaderEpoch());
    }

    private static boolean hasImmutableContent(ConsumerRecord<?, ?> record) {
        return !(record instanceof RawRecord) && isImmutable(record.key()) && isImmutable(record.value());
    }

    static boolean isImmutable(@Nullable Object content) {
        return content == null
                || content instanceof String
                || content instanceof UUID
                || content instanceof Boolean
                || (content instanceof Number
                        && content.getClass().getPackageName().equals("java.lang"));
    }

    /** Closes the deserializers, as the client would have. */
    public void close() {
        lock.lock();
        try {
            Stream.of(keys, values).filter(Objects::nonNull).forEach(Deserializer::close);
        } finally {
            lock.unlock();
        }
    }
}
