package io.github.kafkawatchdog.scenario.workers;

import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Ending;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Extra;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Failure;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Role;
import io.github.kafkawatchdog.scenario.workers.ListenerDesign.Seek;
import io.github.kafkawatchdog.testkit.RecordId;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.Acknowledgment;

/** The application code of a {@link ListenerDesign}. It notes all that it sees, and is thread-safe. */
final class GeneratedListener implements AutoCloseable {

    /** By partition and key: the offsets in the order of their handling, each with what the call saw. */
    final Map<String, List<String>> handled = new ConcurrentSkipListMap<>();

    final Map<String, Integer> attempts = new ConcurrentSkipListMap<>();
    final CompletableFuture<MessageListenerContainer> container = new CompletableFuture<>();
    final ThreadLocal<Boolean> advised = ThreadLocal.withInitial(() -> false);

    private final ListenerDesign design;
    private final KeyedWork work;
    private final Set<Object> done = ConcurrentHashMap.newKeySet();

    /** One thread for each key, which is how such a listener keeps order in stock. */
    private final Map<String, ExecutorService> lanes = new ConcurrentHashMap<>();

    private static final class Nack extends RuntimeException {
        private static final long serialVersionUID = 1L;
    }

    GeneratedListener(ListenerDesign design, KeyedWork work) {
        this.design = design;
        this.work = work;
    }

    /** A bean whose method takes no more than the design needs, since workers judge a listener by that. */
    Object bean() {
        boolean acks = design.hasManualAcks();
        if (design.ending() == Ending.FUTURE) {
            return design.batch() ? new BatchFuture(this) : new RecordFuture(this);
        } else if (design.batch()) {
            return acks ? new BatchAck(this) : new Batch(this);
        } else if (design.seek() != Seek.NONE) {
            return acks ? new RecordAckConsumer(this) : new RecordConsumer(this);
        }
        return acks ? new RecordAck(this) : new Single(this);
    }

    static String nameOf(ConsumerRecord<?, ?> record) {
        return record.partition() + "@" + record.offset();
    }

    Role roleOf(ConsumerRecord<?, ?> record) {
        return design.roleOf(record.partition(), record.offset());
    }

    private void onRecords(List<ConsumerRecord<String, Object>> records, Acknowledgment ack, Consumer<?, ?> consumer) {
        if (design.ending() == Ending.LATER_ACKNOWLEDGMENT) {
            later(records).thenRun(ack::acknowledge);
            return;
        }
        if (design.failure() == Failure.WHOLE_BATCH
                && records.stream()
                                .filter(it -> roleOf(it) == Role.FAILS_ONCE)
                                .filter(it -> done.add(nameOf(it)))
                                .count()
                        > 0) {
            throw new IllegalStateException("The whole batch fails");
        }
        for (int index = 0; index < records.size(); index++) {
            ConsumerRecord<String, Object> record = records.get(index);
            if (roleOf(record) == Role.SEEKS && done.add(nameOf(record)) && !seek(record, consumer)) {
                return;
            }
            try {
                attempt(record, advised.get());
            } catch (Nack nack) {
                if (design.batch()) {
                    ack.nack(index, Duration.ofMillis(10));
                } else {
                    ack.nack(Duration.ofMillis(10));
                }
                return;
            } catch (RuntimeException e) {
                throw design.batch() ? new BatchListenerFailedException("failed", e, record) : e;
            }
        }
        if (ack != null) {
            ack.acknowledge();
        }
    }

    private CompletableFuture<Void> later(List<ConsumerRecord<String, Object>> records) {
        boolean inAdvice = advised.get();
        return CompletableFuture.allOf(records.stream()
                .map(record -> CompletableFuture.runAsync(
                        () -> attempt(record, inAdvice),
                        lanes.computeIfAbsent(record.key(), key -> Executors.newSingleThreadExecutor())))
                .toArray(CompletableFuture[]::new));
    }

    /** Returns whether the call goes on to handle its record. */
    private boolean seek(ConsumerRecord<String, Object> record, Consumer<?, ?> consumer) {
        TopicPartition partition = RecordId.of(record).partition();
        long position = consumer.position(partition);
        switch (design.seek()) {
            case OWN_RECORD -> consumer.seek(partition, record.offset());
            case BACK -> consumer.seek(partition, position - ListenerDesign.JUMP);
            case FORWARD -> {
                LongStream.range(position, position + ListenerDesign.JUMP)
                        .forEach(offset -> work.scenario.ledger().excuse(new RecordId(partition, offset)));
                consumer.seek(partition, position + ListenerDesign.JUMP);
            }
            default -> {
                consumer.seekToEnd(List.of(partition));
                attempts.put("lag at " + nameOf(record), (int) (consumer.position(partition) - position));
                consumer.seek(partition, position);
            }
        }
        return design.seek() != Seek.OWN_RECORD;
    }

    private void attempt(ConsumerRecord<String, Object> record, boolean inAdvice) {
        String seen = "%d: %s, advised %s, intercepted %s"
                .formatted(
                        record.offset(),
                        record.value(),
                        inAdvice,
                        record.headers().lastHeader("intercepted") != null);
        if (record.value() instanceof StringBuilder value) {
            value.append(" tried");
        }
        int attempt = attempts.merge(nameOf(record), 1, Integer::sum);
        failIfDue(roleOf(record), attempt);
        work.handle(record, record.offset() % 4);
        handled.computeIfAbsent(record.partition() + "/" + record.key(), key -> new CopyOnWriteArrayList<>())
                .add(seen);
        if (design.has(Extra.PAUSE) && record.offset() == design.pausesAt() && done.add(Extra.PAUSE)) {
            container.join().pause();
        } else if (design.has(Extra.STOP) && record.offset() == design.stopsAt() && done.add(Extra.STOP)) {
            container.join().stop(() -> done.add("stopped"));
        } else if (design.has(Extra.REBALANCE)
                && record.offset() == design.rebalancesAt()
                && done.add(Extra.REBALANCE)) {
            container.join().enforceRebalance();
        }
    }

    boolean hasStoppedItsContainer() {
        return done.remove("stopped");
    }

    private void failIfDue(Role role, int attempt) {
        boolean again = (role == Role.FAILS_ONCE && attempt == 1) || (role == Role.FAILS_TWICE && attempt <= 2);
        if (role == Role.NOT_RETRIED) {
            throw new ClassCastException("Spring's error handlers do not retry this");
        } else if (again && design.failure() == Failure.NACK) {
            throw new Nack();
        } else if (role == Role.POISON || (again && design.failure() == Failure.THROW)) {
            throw new IllegalStateException("failed");
        }
    }

    @Override
    public void close() {
        lanes.values().forEach(ExecutorService::shutdownNow);
    }

    record Single(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, Object> record) {
            listener.onRecords(List.of(record), null, null);
        }
    }

    record RecordAck(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, Object> record, Acknowledgment ack) {
            listener.onRecords(List.of(record), ack, null);
        }
    }

    record RecordConsumer(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, Object> record, Consumer<?, ?> consumer) {
            listener.onRecords(List.of(record), null, consumer);
        }
    }

    record RecordAckConsumer(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, Object> record, Acknowledgment ack, Consumer<?, ?> consumer) {
            listener.onRecords(List.of(record), ack, consumer);
        }
    }

    record RecordFuture(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        CompletableFuture<Void> receive(ConsumerRecord<String, Object> record) {
            return listener.later(List.of(record));
        }
    }

    record Batch(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}", batch = "true")
        void receive(List<ConsumerRecord<String, Object>> records) {
            listener.onRecords(records, null, null);
        }
    }

    record BatchAck(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}", batch = "true")
        void receive(List<ConsumerRecord<String, Object>> records, Acknowledgment ack) {
            listener.onRecords(records, ack, null);
        }
    }

    record BatchFuture(GeneratedListener listener) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}", batch = "true")
        CompletableFuture<Void> receive(List<ConsumerRecord<String, Object>> records) {
            return listener.later(records);
        }
    }
}
