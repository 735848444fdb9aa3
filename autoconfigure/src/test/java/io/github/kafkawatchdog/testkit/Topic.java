package io.github.kafkawatchdog.testkit;

import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.clients.producer.RecordMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;

/** A topic that remembers what was sent to it. A record's value is its number in the order of sending, from 0. */
public final class Topic {

    private final Broker broker;
    private final String name;
    private final List<TopicPartition> partitions;
    private final AtomicInteger nextNumber = new AtomicInteger();
    private final List<RecordId> sent = new CopyOnWriteArrayList<>();

    Topic(Broker broker, String name, int partitions) {
        this.broker = broker;
        this.name = name;
        this.partitions = IntStream.range(0, partitions)
                .mapToObj(index -> new TopicPartition(name, index))
                .toList();
    }

    public static int number(ConsumerRecord<?, String> record) {
        return Integer.parseInt(record.value());
    }

    public String name() {
        return name;
    }

    public TopicPartition partition(int index) {
        return partitions.get(index);
    }

    public List<TopicPartition> partitions() {
        return partitions;
    }

    /** Sends records to the partitions in turn, and waits until the broker has them. */
    public void send(int count) {
        sendKeyed(count, number -> null);
    }

    /** The same, with a key made from each record's number. A key may so occur in every partition. */
    public void sendKeyed(int count, IntFunction<String> keys) {
        sent.addAll(send(broker.producer(), count, number -> number % partitions.size(), keys));
    }

    /**
     * For a topic that replaces a deleted one. The shared producer still has the old topic's id and sequence numbers, and
     * can retry out of sequence until its delivery times out.
     */
    public void sendKeyedFromNewProducer(int count, IntFunction<String> keys) {
        try (Producer<String, String> producer = broker.newProducer(Map.of())) {
            sent.addAll(send(producer, count, number -> number % partitions.size(), keys));
        }
    }

    public void sendTo(int partition, int count) {
        sent.addAll(send(broker.producer(), count, number -> partition, number -> null));
    }

    /** Sends transactions of one size and aborts every second one, which leaves holes in the offsets. */
    public void sendWithHoles(int transactions, int size) {
        try (Producer<String, String> producer = broker.newProducer(Map.of("transactional.id", name))) {
            producer.initTransactions();
            for (int transaction = 0; transaction < transactions; transaction++) {
                producer.beginTransaction();
                List<RecordId> records = send(producer, size, number -> number % partitions.size(), number -> null);
                if (transaction % 2 == 0) {
                    producer.commitTransaction();
                    sent.addAll(records);
                } else {
                    producer.abortTransaction();
                }
            }
        }
    }

    /** The records that a consumer is due: all that were sent here, less the aborted. */
    public Set<RecordId> sent() {
        return new HashSet<>(sent);
    }

    /** The records that were sent after the first so many. */
    List<RecordId> sentAfter(int count) {
        return count == sent.size() ? List.of() : sent.stream().skip(count).toList();
    }

    public Map<TopicPartition, Long> endOffsets() {
        Map<TopicPartition, OffsetSpec> latest = new HashMap<>();
        partitions.forEach(partition -> latest.put(partition, OffsetSpec.latest()));
        Map<TopicPartition, Long> ends = new HashMap<>();
        Wait.result(broker.admin().listOffsets(latest).all())
                .forEach((partition, end) -> ends.put(partition, end.offset()));
        return ends;
    }

    /** The values of every committed record now in the topic, whoever wrote it. */
    public List<String> read() {
        Map<TopicPartition, Long> ends = endOffsets();
        Map<String, Object> config = Map.of(
                "bootstrap.servers", broker.address(),
                "isolation.level", "read_committed",
                "auto.offset.reset", "earliest");
        List<String> values = new ArrayList<>();
        try (Consumer<String, String> reader =
                new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer())) {
            reader.assign(partitions);
            Wait.until("the end of " + name, () -> {
                reader.poll(Duration.ofMillis(100)).forEach(record -> values.add(record.value()));
                return partitions.stream().allMatch(partition -> reader.position(partition) >= ends.get(partition));
            });
        }
        return values;
    }

    private List<RecordId> send(
            Producer<String, String> producer, int count, IntUnaryOperator partitioner, IntFunction<String> keys) {
        List<Future<RecordMetadata>> results = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            int number = nextNumber.getAndIncrement();
            results.add(producer.send(new ProducerRecord<>(
                    name, partitioner.applyAsInt(number), keys.apply(number), Integer.toString(number))));
        }
        return results.stream()
                .map(Wait::result)
                .map(written -> new RecordId(partition(written.partition()), written.offset()))
                .toList();
    }
}
