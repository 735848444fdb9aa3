package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.RecordId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.WakeupException;

/** A client over fixed logs with holes, which keeps the real one's rules for positions, pauses and auto-commit. */
final class FakeClient {

    static final int MAX_POLL_RECORDS = 12;
    static final List<TopicPartition> PARTITIONS =
            IntStream.range(0, 3).mapToObj(n -> new TopicPartition("orders", n)).toList();
    static final long END = 90;
    static final String SHARED_VALUE = "paid";

    final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
    final FakeBroker broker;
    final Map<TopicPartition, Long> committed;
    final Queue<Runnable> duringNextPoll = new ArrayDeque<>();
    final Set<TopicPartition> paused = new HashSet<>();
    boolean failNextSeek;
    boolean joining;
    boolean sharesOneValue;
    RuntimeException nextCommitFails;

    /** The callbacks of asynchronous commits, for a test to run when it likes. */
    final Queue<Runnable> asyncAnswers = new ArrayDeque<>();

    int polls;
    int fetchSize = MAX_POLL_RECORDS;

    private final AtomicLong clock;
    private final Random random;
    private final boolean autoCommit;
    private ConsumerRebalanceListener listener;
    private boolean woken;

    FakeClient(long seed, boolean autoCommit, AtomicLong clock) {
        this(new FakeBroker(END, false), seed, autoCommit, clock);
    }

    FakeClient(FakeBroker broker, long seed, boolean autoCommit, AtomicLong clock) {
        this.broker = broker;
        this.committed = broker.committed;
        this.clock = clock;
        this.random = new Random(seed);
        this.autoCommit = autoCommit;
    }

    /** Returns the offset of the first record at or after this one. */
    static long recordAt(long offset) {
        return offset % 7 == 3 || offset % 7 == 4 ? recordAt(offset + 1) : offset;
    }

    void assign(TopicPartition partition) {
        if (positions.putIfAbsent(partition, broker.startOf(partition)) == null) {
            listener.onPartitionsAssigned(List.of(partition));
        }
    }

    void takeAway(TopicPartition partition, boolean lost) {
        if (positions.containsKey(partition)) {
            if (lost) {
                listener.onPartitionsLost(List.of(partition));
            } else {
                listener.onPartitionsRevoked(List.of(partition));
            }
            positions.remove(partition);
            paused.remove(partition);
        }
    }

    Consumer<String, String> asConsumer() {
        return Calls.consumerProxy(
                (proxy, method, args) -> call(method.getName(), args != null ? args : new Object[0]));
    }

    @SuppressWarnings("unchecked")
    private Object call(String name, Object[] args) {
        switch (name) {
            case "subscribe" -> listener = (ConsumerRebalanceListener) args[1];
            case "assign" -> assignByHand((Collection<TopicPartition>) args[0]);
            case "wakeup" -> woken = true;
            case "seek" -> seek((TopicPartition) args[0], (Long) args[1]);
            case "pause" -> ((Collection<TopicPartition>) args[0]).forEach(it -> paused.add(owned(it)));
            case "resume" -> ((Collection<TopicPartition>) args[0]).forEach(it -> paused.remove(owned(it)));
            case "commitSync", "commitAsync" -> commit(name.equals("commitSync"), args);
            case "close" -> autoCommit();
            default -> {
                return answer(name, args);
            }
        }
        return null;
    }

    private Object answer(String name, Object[] args) {
        return switch (name) {
            case "poll" -> poll((Duration) args[0]);
            case "position" -> positions.get(owned((TopicPartition) args[0]));
            case "assignment" -> Set.copyOf(positions.keySet());
            case "paused" -> Set.copyOf(paused);
            case "endOffsets" -> positions.keySet().stream().collect(Collectors.toMap(it -> it, broker::end));
            case "committed" ->
                committed.entrySet().stream()
                        .collect(Collectors.toMap(Map.Entry::getKey, it -> new OffsetAndMetadata(it.getValue())));
            case "metrics" -> Map.of();
            case "groupMetadata" -> null;
            default -> throw new UnsupportedOperationException(name);
        };
    }

    private void assignByHand(Collection<TopicPartition> partitions) {
        autoCommit();
        positions.keySet().retainAll(partitions);
        paused.retainAll(partitions);
        partitions.forEach(it -> positions.putIfAbsent(it, broker.startOf(it)));
    }

    private void seek(TopicPartition partition, long offset) {
        if (failNextSeek) {
            failNextSeek = false;
            throw new KafkaException("the seek fails");
        }
        positions.put(owned(partition), offset);
    }

    @SuppressWarnings("unchecked")
    private void commit(boolean blocks, Object[] args) {
        if (blocks) {
            throwIfWoken();
        }
        if (joining) {
            throw new RebalanceInProgressException();
        }
        RuntimeException failure = nextCommitFails;
        nextCommitFails = null;
        if (args.length == 2 && args[1] instanceof OffsetCommitCallback callback) {
            asyncAnswers.add(() -> callback.onComplete((Map<TopicPartition, OffsetAndMetadata>) args[0], failure));
        } else if (failure != null) {
            throw failure;
        }
        if (failure != null) {
            return;
        }
        if (args.length > 0 && args[0] instanceof Map<?, ?> offsets) {
            ((Map<TopicPartition, OffsetAndMetadata>) offsets)
                    .forEach((it, offset) -> committed.put(it, offset.offset()));
        } else {
            committed.putAll(positions);
        }
    }

    @SuppressWarnings({"deprecation", "removal"})
    private ConsumerRecords<String, String> poll(Duration timeout) {
        throwIfWoken();
        polls++;
        autoCommit();
        while (!duringNextPoll.isEmpty()) {
            duringNextPoll.remove().run();
        }
        List<TopicPartition> fetchable = new ArrayList<>(positions.keySet());
        fetchable.removeAll(paused);
        Collections.shuffle(fetchable, random);
        Map<TopicPartition, List<ConsumerRecord<String, String>>> records = new LinkedHashMap<>();
        int room = fetchSize;
        for (TopicPartition partition : fetchable) {
            positions.put(partition, broker.inRange(partition, positions.get(partition)));
            for (int wanted = fetchSize > MAX_POLL_RECORDS ? fetchSize : 1 + random.nextInt(8);
                    wanted > 0 && room > 0;
                    wanted--, room--) {
                long offset = recordAt(positions.get(partition));
                if (offset < broker.end(partition)) {
                    broker.fetched.add(new RecordId(partition, offset));
                    records.computeIfAbsent(partition, it -> new ArrayList<>())
                            .add(new ConsumerRecord<>(
                                    partition.topic(),
                                    partition.partition(),
                                    offset,
                                    "key",
                                    sharesOneValue ? SHARED_VALUE : "value" + offset));
                    positions.put(partition, offset + 1);
                } else {
                    break;
                }
            }
        }
        clock.addAndGet(records.isEmpty() ? timeout.toNanos() : 0);
        return new ConsumerRecords<>(records);
    }

    void autoCommit() {
        if (autoCommit) {
            committed.putAll(positions);
        }
    }

    private void throwIfWoken() {
        if (woken) {
            woken = false;
            throw new WakeupException();
        }
    }

    private TopicPartition owned(TopicPartition partition) {
        if (!positions.containsKey(partition)) {
            throw new IllegalStateException("No current assignment for partition " + partition);
        }
        return partition;
    }
}
