package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.report.InHand;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The client's own batch, as an observed consumer or the workers' pump gets it. It only notes which record is in hand. */
public final class ObservedBatch<K, V> extends ConsumerRecords<K, V> implements DeliveredRecords {

    private final ConsumerRecords<K, V> clients;
    private @Nullable ConsumerRecord<K, V> lastYielded;

    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    public ObservedBatch(ConsumerRecords<K, V> clients) {
        super(Map.of());
        this.clients = clients;
    }

    @Override
    public Iterator<ConsumerRecord<K, V>> iterator() {
        Iterator<ConsumerRecord<K, V>> records = clients.iterator();
        return new Iterator<>() {
            @Override
            public boolean hasNext() {
                return records.hasNext();
            }

            @Override
            public ConsumerRecord<K, V> next() {
                ConsumerRecord<K, V> record = records.next();
                lastYielded = record;
                return record;
            }
        };
    }

    @Override
    public List<ConsumerRecord<K, V>> records(TopicPartition partition) {
        return clients.records(partition);
    }

    @Override
    public Iterable<ConsumerRecord<K, V>> records(String topic) {
        return clients.records(topic);
    }

    @Override
    public Set<TopicPartition> partitions() {
        return clients.partitions();
    }

    @Override
    public int count() {
        return clients.count();
    }

    @Override
    public boolean isEmpty() {
        return clients.isEmpty();
    }

    @SuppressWarnings("MissingOverride") // client 3.9 has no such method, and never calls this one
    public Map<TopicPartition, OffsetAndMetadata> nextOffsets() {
        return clients.nextOffsets();
    }

    @Override
    public int size() {
        return count();
    }

    @Override
    public boolean isFirstOfItsPoll() {
        return true;
    }

    @Override
    public void forEachRange(RangeConsumer action) {
        for (TopicPartition partition : partitions()) {
            List<ConsumerRecord<K, V>> records = records(partition);
            if (!records.isEmpty()) {
                action.accept(
                        partition,
                        records.get(0).offset(),
                        records.get(records.size() - 1).offset() + 1);
            }
        }
    }

    @Override
    public void forEachRecord(Consumer<ConsumerRecord<?, ?>> action) {
        for (TopicPartition partition : partitions()) {
            List<ConsumerRecord<K, V>> records = records(partition);
            for (int index = 0; index < records.size(); index++) {
                action.accept(records.get(index));
            }
        }
    }

    @Override
    public InHand inHand(boolean oneCall) {
        ConsumerRecord<K, V> last = lastYielded;
        if (last != null && !oneCall) {
            return new InHand(last.topic(), last.partition(), last.offset(), 1);
        }
        List<InHand> firsts = new ArrayList<>();
        forEachRange((partition, from, to) ->
                firsts.add(new InHand(partition.topic(), partition.partition(), from, count())));
        return firsts.get(0);
    }

    @Override
    public long timestamp(boolean oneCall) {
        ConsumerRecord<K, V> last = lastYielded;
        if (last != null && !oneCall) {
            return last.timestamp();
        }
        for (TopicPartition partition : partitions()) {
            List<ConsumerRecord<K, V>> records = records(partition);
            if (!records.isEmpty()) {
                return records.get(0).timestamp();
            }
        }
        return ConsumerRecord.NO_TIMESTAMP;
    }
}
