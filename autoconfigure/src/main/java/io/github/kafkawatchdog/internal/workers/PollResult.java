package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import io.github.kafkawatchdog.internal.workers.schedule.HandOut;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.Objects;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** A hand-out as a worker's container gets it. Each record is deserialized just before its call. */
final class PollResult<K, V> extends ConsumerRecords<K, V> {

    private final HandOut<K, V> handOut;
    private final RecordReader<K, V> reader;
    private final List<ConsumerRecord<K, V>> records;

    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    private PollResult(HandOut<K, V> handOut, RecordReader<K, V> reader, List<ConsumerRecord<K, V>> records) {
        super(Map.of(handOut.partition(), records));
        this.handOut = handOut;
        this.reader = reader;
        this.records = records;
    }

    /** Throws if the first record cannot be read, as the client's poll would. A batch ends before a later one that cannot. */
    static <K, V> ConsumerRecords<K, V> of(HandOut<K, V> handOut, RecordReader<K, V> reader) {
        List<ConsumerRecord<K, V>> records = new ArrayList<>();
        try {
            while (records.size() < handOut.claimed()) {
                records.add(Objects.requireNonNull(handOut.read(records.size(), reader)));
                handOut.delivered(records.size() - 1);
            }
        } catch (RuntimeException unreadable) {
            handOut.keepOnly(Math.max(1, records.size()));
            if (records.isEmpty()) {
                throw unreadable;
            }
        }
        return new PollResult<>(handOut, reader, records);
    }

    @Override
    public Iterator<ConsumerRecord<K, V>> iterator() {
        return handOut.isOneByOne()
                ? new Claims()
                : Collections.unmodifiableList(records).iterator();
    }

    @SuppressWarnings("MissingOverride") // client 3.9 has no such method, and never calls this one
    public Map<TopicPartition, OffsetAndMetadata> nextOffsets() {
        Optional<Integer> epoch = records.get(records.size() - 1).leaderEpoch();
        return Map.of(handOut.partition(), new OffsetAndMetadata(handOut.position(), epoch, ""));
    }

    /** Ends at a record that was not committed, so that an error handler gets the failed one alone. */
    private final class Claims implements Iterator<ConsumerRecord<K, V>> {

        private int yielded;
        private @Nullable ConsumerRecord<K, V> next = records.get(0);

        @Override
        public boolean hasNext() {
            if (next == null && yielded < handOut.size() && handOut.outcome.doneBefore == yielded && handOut.isOpen()) {
                next = claim();
            }
            return next != null;
        }

        private @Nullable ConsumerRecord<K, V> claim() {
            try {
                ConsumerRecord<K, V> record = handOut.read(yielded, reader);
                if (record != null && handOut.claim(yielded)) {
                    handOut.delivered(yielded);
                    return record;
                }
            } catch (RuntimeException unreadable) {
                // It fails again as the first of another hand-out, where the container can be told.
                handOut.close();
            }
            return null;
        }

        @Override
        public ConsumerRecord<K, V> next() {
            if (!hasNext()) {
                throw new NoSuchElementException();
            }
            ConsumerRecord<K, V> record = Objects.requireNonNull(next);
            next = null;
            yielded++;
            return record;
        }
    }
}
