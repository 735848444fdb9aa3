package io.github.kafkawatchdog.internal.workers.records;

import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * A fetched record that is still bytes. Interceptors and post-processors between the client and the workers see an ordinary
 * record: it is deserialized if they ask for its key or value.
 */
final class RawRecord<K, V> extends ConsumerRecord<K, V> {

    final byte @Nullable [] keyBytes;
    final byte @Nullable [] valueBytes;

    /** As fetched, whatever is done to {@link #headers()}. */
    final Header[] fetchedHeaders;

    /** What {@link #headers()} would have if no interceptor or post-processor had changed them. */
    Header[] uneditedHeaders;

    /** What other code was shown. It is kept only if that code could have changed it. */
    @Nullable
    ConsumerRecord<K, V> shown;

    boolean showedMutable;

    /** Other code asked for its content, which could not be deserialized. */
    boolean lookedEmpty;

    private final RecordReader<K, V> reader;

    RawRecord(ConsumerRecord<byte @Nullable [], byte @Nullable []> bytes, RecordReader<K, V> reader) {
        super(
                bytes.topic(),
                bytes.partition(),
                bytes.offset(),
                bytes.timestamp(),
                bytes.timestampType(),
                bytes.serializedKeySize(),
                bytes.serializedValueSize(),
                null,
                null,
                bytes.headers(),
                bytes.leaderEpoch());
        this.keyBytes = bytes.key();
        this.valueBytes = bytes.value();
        this.fetchedHeaders = bytes.headers().toArray();
        this.uneditedHeaders = fetchedHeaders;
        this.reader = reader;
    }

    @Override
    public @Nullable K key() {
        return show(ConsumerRecord::key);
    }

    @Override
    public @Nullable V value() {
        return show(ConsumerRecord::value);
    }

    private <T> @Nullable T show(Function<ConsumerRecord<K, V>, T> part) {
        shown = shown != null ? shown : reader.show(this);
        if (shown == null) {
            lookedEmpty = true;
            return null;
        }
        T content = part.apply(shown);
        showedMutable |= !RecordReader.isImmutable(content);
        return content;
    }
}
