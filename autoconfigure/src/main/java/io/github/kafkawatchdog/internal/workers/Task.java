package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.settings.Order;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/** One fetched record, until it has finished. What changes in it is guarded by the scheduler's lock. */
final class Task<K, V> {

    final long offset;
    final int bytes;

    /** Null if the record need wait for no other. */
    final @Nullable Object key;

    /** Null until the record is scheduled, and again once a seek or a rebalance has made it stale. */
    UnfinishedOffsets.@Nullable Entry entry;

    @Nullable
    Task<K, V> nextOfKey;

    boolean acknowledged;
    int attempt = 1;
    long firstStartedAt;

    /** A seek has passed over it while a worker had it. It may still succeed, but is not tried again. */
    boolean skippedBySeek;

    private final Header[] headers;
    private @Nullable ConsumerRecord<K, V> record;
    private @Nullable KeyQueue<K, V> queue;

    Task(ConsumerRecord<K, V> record, Order order) {
        this.record = record;
        this.offset = record.offset();
        this.headers = record.headers().toArray();
        this.bytes = sizeOf(record, headers);
        this.key = switch (order) {
            case KEY -> Keys.identityOf(record.key());
            case PARTITION -> Keys.SHARED;
            case NONE -> null;
        };
    }

    private static int sizeOf(ConsumerRecord<?, ?> record, Header[] headers) {
        int size = Math.max(0, record.serializedKeySize()) + Math.max(0, record.serializedValueSize());
        for (Header header : headers) {
            byte[] value = header.value();
            size += header.key().length() + (value != null ? value.length : 0);
        }
        return size;
    }

    ConsumerRecord<K, V> record() {
        return Objects.requireNonNull(record);
    }

    KeyQueue<K, V> queue() {
        return Objects.requireNonNull(queue);
    }

    void joined(KeyQueue<K, V> keyQueue) {
        queue = keyQueue;
    }

    boolean isStale() {
        return entry == null;
    }

    /** The listener has seen it and will not again, so only its offset need be kept. */
    void dropRecord() {
        record = null;
    }

    /** The record as it was fetched, as far as can be: a call adds headers to it, and reads its buffers to their end. */
    ConsumerRecord<K, V> forDelivery() {
        ConsumerRecord<K, V> fetched = record();
        if (attempt == 1 && !(fetched.key() instanceof ByteBuffer) && !(fetched.value() instanceof ByteBuffer)) {
            return fetched;
        }
        // The client's own class of headers is not public API, but a new record has an empty one.
        Headers copied = new ConsumerRecord<>(fetched.topic(), 0, 0, null, null).headers();
        Arrays.stream(headers).forEach(copied::add);
        return new ConsumerRecord<>(
                fetched.topic(),
                fetched.partition(),
                offset,
                fetched.timestamp(),
                fetched.timestampType(),
                fetched.serializedKeySize(),
                fetched.serializedValueSize(),
                unread(fetched.key()),
                unread(fetched.value()),
                copied,
                fetched.leaderEpoch());
    }

    @SuppressWarnings("unchecked")
    private static <T> T unread(T content) {
        return content instanceof ByteBuffer buffer ? (T) buffer.duplicate().order(buffer.order()) : content;
    }
}
