package io.github.kafkawatchdog.testkit.fake;

import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.RecordId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.apache.kafka.common.errors.WakeupException;

/** A client over fixed logs with holes, which keeps the real one's rules for positions, pauses and auto-commit.
 * It notes each use that a real client or its group would not forgive.
 */
public final class FakeClient {

    public static final int MAX_POLL_RECORDS = 12;
    public static final List<TopicPartition> PARTITIONS =
            IntStream.range(0, 3).mapToObj(n -> new TopicPartition("orders", n)).toList();
    public static final TopicPartition P0 = PARTITIONS.get(0);
    public static final TopicPartition P1 = PARTITIONS.get(1);
    public static final TopicPartition P2 = PARTITIONS.get(2);
    public static final long END = 90;
    public static final String SHARED_VALUE = "paid";

    public final Map<TopicPartition, Long> positions = new LinkedHashMap<>();
    public final FakeBroker broker;
    public final Map<TopicPartition, Long> committed;
    public final Queue<Runnable> duringNextPoll = new ArrayDeque<>();
    public final Set<TopicPartition> paused = new HashSet<>();
    public boolean failNextSeek;
    public boolean joining;
    public boolean sharesOneValue;
    public RuntimeException nextCommitFails;

    /** The callbacks of asynchronous commits, for a test to run when it likes. */
    public final Queue<Runnable> asyncAnswers = new ArrayDeque<>();

    public int polls;
    public int fetchSize = MAX_POLL_RECORDS;

    /** What the next polls do, one each. */
    public final Queue<Runnable> oneInEachPoll = new ArrayDeque<>();

    /** Runs in the middle of every call that only one thread may make, with the method's name. */
    public java.util.function.Consumer<String> inCall = name -> {};

    public final Map<MetricName, Metric> metrics = new HashMap<>();
    public final List<String> faults = new ArrayList<>();
    public ConsumerRebalanceListener listener;

    private final Map<TopicPartition, List<ConsumerRecord<String, String>>> scripted = new HashMap<>();
    private final AtomicLong clock;

    private final Random random;
    private final boolean autoCommit;
    private boolean answersInPolls;
    private int generation = 1;
    private Thread inside;
    private boolean closed;
    private boolean woken;

    public FakeClient(long seed, boolean autoCommit, AtomicLong clock) {
        this(new FakeBroker(END, false), seed, autoCommit, clock);
    }

    public FakeClient(FakeBroker broker, long seed, boolean autoCommit, AtomicLong clock) {
        this.broker = broker;
        this.committed = broker.committed;
        this.clock = clock;
        this.random = new Random(seed);
        this.autoCommit = autoCommit;
    }

    /** A client of empty logs that owns these partitions. Its polls answer commits, and return what a test asks for. */
    public static FakeClient scripted(TopicPartition... owned) {
        FakeClient client = new FakeClient(new FakeBroker(0, false), 1, false, new AtomicLong());
        Stream.of(owned).forEach(partition -> client.positions.put(partition, 0L));
        client.answersInPolls = true;
        return client;
    }

    /** A later poll returns ten records of the partition, paused or not. */
    public void returnTen(TopicPartition partition) {
        oneInEachPoll.add(() -> {
            long from = positions.put(partition, positions.get(partition) + 10);
            scripted.put(
                    partition,
                    LongStream.range(from, from + 10)
                            .mapToObj(at -> record(partition, at))
                            .toList());
        });
    }

    private ConsumerRecord<String, String> record(TopicPartition partition, long offset) {
        return new ConsumerRecord<>(
                partition.topic(),
                partition.partition(),
                offset,
                "key",
                sharesOneValue ? SHARED_VALUE : "value" + offset);
    }

    /** The offsets below {@link #END} that have a record and are wanted. */
    public static List<Long> offsets(LongPredicate wanted) {
        return LongStream.range(0, END)
                .filter(offset -> recordAt(offset) == offset)
                .filter(wanted)
                .boxed()
                .toList();
    }

    /** Returns the offset of the first record at or after this one. */
    public static long recordAt(long offset) {
        return offset % 7 == 3 || offset % 7 == 4 ? recordAt(offset + 1) : offset;
    }

    public void assign(TopicPartition partition) {
        if (positions.putIfAbsent(partition, broker.startOf(partition)) == null) {
            generation++;
            listener.onPartitionsAssigned(List.of(partition));
        }
    }

    public void takeAway(TopicPartition partition, boolean lost) {
        if (positions.containsKey(partition)) {
            generation++;
            if (lost) {
                listener.onPartitionsLost(List.of(partition));
            } else {
                listener.onPartitionsRevoked(List.of(partition));
            }
            positions.remove(partition);
            paused.remove(partition);
        }
    }

    public Consumer<String, String> asConsumer() {
        return Calls.consumerProxy(
                (proxy, method, args) -> invoke(method.getName(), args != null ? args : new Object[0]));
    }

    private Object invoke(String name, Object[] args) {
        if (name.equals("metrics") || name.equals("wakeup")) {
            return call(name, args);
        }
        Thread before = inside;
        if (before != null && before != Thread.currentThread()) {
            faults.add("two threads in the client");
        }
        if (closed) {
            faults.add(name + " after close");
        }
        inside = Thread.currentThread();
        try {
            inCall.accept(name);
            return call(name, args);
        } finally {
            inside = before == Thread.currentThread() ? before : null;
        }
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
            case "seekToEnd" -> ((Collection<TopicPartition>) args[0]).forEach(it -> seek(it, broker.end(it)));
            case "seekToBeginning" -> ((Collection<TopicPartition>) args[0]).forEach(it -> seek(it, 0));
            case "close" -> {
                autoCommit();
                closed = true;
            }
            default -> {
                return answer(name, args);
            }
        }
        return null;
    }

    @SuppressWarnings("removal") // a test has no other way to make group metadata
    private Object answer(String name, Object[] args) {
        return switch (name) {
            case "poll" -> poll((Duration) args[0]);
            case "position" -> positions.get(owned((TopicPartition) args[0]));
            case "assignment" -> Set.copyOf(positions.keySet());
            case "paused" -> Set.copyOf(paused);
            case "endOffsets" -> positions.keySet().stream().collect(Collectors.toMap(it -> it, broker::end));
            case "committed" ->
                committed.entrySet().stream()
                        .collect(Collectors.toMap(
                                Map.Entry::getKey,
                                it -> new OffsetAndMetadata(
                                        it.getValue(), broker.metadata.getOrDefault(it.getKey(), ""))));
            case "metrics" -> metrics;
            case "groupMetadata" -> new ConsumerGroupMetadata("group", generation, "member", Optional.empty());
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
            ((Map<TopicPartition, OffsetAndMetadata>) offsets).forEach(this::store);
        } else {
            positions.forEach((it, offset) -> store(it, new OffsetAndMetadata(offset)));
        }
    }

    private void store(TopicPartition partition, OffsetAndMetadata offset) {
        if (!positions.containsKey(partition)) {
            faults.add("a commit for another member's partition");
        }
        committed.put(partition, offset.offset());
        broker.metadata.put(partition, offset.metadata());
    }

    @SuppressWarnings({"deprecation", "removal"})
    private ConsumerRecords<String, String> poll(Duration timeout) {
        throwIfWoken();
        polls++;
        autoCommit();
        while (!duringNextPoll.isEmpty()) {
            duringNextPoll.remove().run();
        }
        while (answersInPolls && !asyncAnswers.isEmpty()) {
            asyncAnswers.remove().run();
        }
        Optional.ofNullable(oneInEachPoll.poll()).ifPresent(Runnable::run);
        List<TopicPartition> fetchable = new ArrayList<>(positions.keySet());
        fetchable.removeAll(paused);
        Collections.shuffle(fetchable, random);
        Map<TopicPartition, List<ConsumerRecord<String, String>>> records = new LinkedHashMap<>(scripted);
        scripted.clear();
        int room = fetchSize;
        for (TopicPartition partition : fetchable) {
            positions.put(partition, broker.inRange(partition, positions.get(partition)));
            for (int wanted = fetchSize > MAX_POLL_RECORDS ? fetchSize : 1 + random.nextInt(8);
                    wanted > 0 && room > 0;
                    wanted--, room--) {
                long offset = recordAt(positions.get(partition));
                if (offset < broker.end(partition)) {
                    broker.fetched.add(new RecordId(partition, offset));
                    records.computeIfAbsent(partition, it -> new ArrayList<>()).add(record(partition, offset));

                    positions.put(partition, offset + 1);
                } else {
                    break;
                }
            }
        }
        clock.addAndGet(records.isEmpty() ? timeout.toNanos() : 0);
        return new ConsumerRecords<>(records);
    }

    public void autoCommit() {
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
