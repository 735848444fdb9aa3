package io.github.kafkawatchdog.internal.workers.pump;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Answers the questions that workers ask of the brokers, such as a recoverer's {@code partitionsFor}. On the real client each
 * would queue behind a fetch that is waiting for records, so they go to a second one, made when it is first needed. Any
 * thread may ask.
 */
public final class Lookups<K, V> {

    private static final Duration FETCH_TIMEOUT = Duration.ofSeconds(60);

    private final Supplier<Consumer<K, V>> factory;
    private final ReentrantLock lock = new ReentrantLock();
    private @Nullable Consumer<K, V> client;
    private volatile boolean closed;

    public Lookups(Supplier<Consumer<K, V>> factory) {
        this.factory = factory;
    }

    public <T extends @Nullable Object> T ask(Function<Consumer<K, V>, T> question) {
        lock.lock();
        try {
            if (closed) {
                throw new IllegalStateException("This consumer has already been closed.");
            }
            client = client != null ? client : factory.get();
            return question.apply(client);
        } finally {
            lock.unlock();
            closeIfAsked();
        }
    }

    /** As {@link #ask}, but gives up if another question is being answered, or the brokers fail to. */
    <T> Optional<T> tryAsk(Function<Consumer<K, V>, T> question) {
        if (!lock.tryLock()) {
            return Optional.empty();
        }
        try {
            return Optional.of(ask(question));
        } catch (KafkaException unknown) {
            return Optional.empty();
        } finally {
            lock.unlock();
        }
    }

    /** Fetches one record. Returns null if the broker no longer has it. */
    public @Nullable ConsumerRecord<K, V> fetch(TopicPartition partition, long offset) {
        return ask(consumer -> {
            if (!consumer.assignment().contains(partition) || consumer.position(partition) != offset) {
                consumer.assign(List.of(partition));
                consumer.seek(partition, offset);
            }
            List<ConsumerRecord<K, V>> records;
            try {
                records = consumer.poll(FETCH_TIMEOUT).records(partition);
            } catch (OffsetOutOfRangeException deleted) {
                return null;
            }
            if (records.isEmpty()) {
                throw new TimeoutException(partition + "@" + offset + " could not be fetched for its next attempt");
            }
            return records.get(0).offset() == offset ? records.get(0) : null;
        });
    }

    /** Never waits: a question that is being answered closes the client afterwards. */
    public void close() {
        closed = true;
        closeIfAsked();
    }

    private void closeIfAsked() {
        if (closed && lock.tryLock()) {
            try {
                Consumer<K, V> open = client;
                client = null;
                if (open != null) {
                    open.close();
                }
            } finally {
                lock.unlock();
            }
        }
    }
}
