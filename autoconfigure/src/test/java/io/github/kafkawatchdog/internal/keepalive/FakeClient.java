package io.github.kafkawatchdog.internal.keepalive;

import io.github.kafkawatchdog.internal.support.Calls;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.Set;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;

/** As much of a client as the hand-over touches. It notes each use that a real client or its group would not forgive. */
final class FakeClient {

    static final TopicPartition P0 = new TopicPartition("orders", 0);
    static final TopicPartition P1 = new TopicPartition("orders", 1);
    static final TopicPartition P2 = new TopicPartition("orders", 2);

    final Map<TopicPartition, Long> positions = new HashMap<>(Map.of(P0, 0L, P1, 0L));
    final Set<TopicPartition> paused = new HashSet<>();
    final Map<TopicPartition, Long> committed = new HashMap<>();
    final Map<MetricName, Metric> metrics = new HashMap<>();
    final List<String> faults = new ArrayList<>();

    /** What the next polls do, one each. */
    final Queue<Runnable> inPolls = new ArrayDeque<>();

    /** Runs in the middle of every call that needs the lock, with the method's name. */
    java.util.function.Consumer<String> inCall = name -> {};

    ConsumerRebalanceListener listener;
    int generation = 1;
    int polls;
    boolean wakeupPending;

    private final Queue<Runnable> answers = new ArrayDeque<>();
    private final Map<TopicPartition, List<ConsumerRecord<String, String>>> fetched = new HashMap<>();
    private Thread inside;
    private boolean closed;

    Consumer<String, String> consumer() {
        return Calls.consumerProxy((proxy, method, args) -> invoke(method.getName(), args));
    }

    /** The next poll returns ten records of the partition. */
    void fetch(TopicPartition partition) {
        inPolls.add(() -> {
            long from = positions.put(partition, positions.get(partition) + 10);
            fetched.put(
                    partition,
                    LongStream.range(from, from + 10)
                            .mapToObj(at -> new ConsumerRecord<>(partition.topic(), partition.partition(), at, "", ""))
                            .toList());
        });
    }

    void revoke(TopicPartition partition) {
        generation++;
        listener.onPartitionsRevoked(List.of(partition));
        positions.remove(partition);
        paused.remove(partition);
    }

    void assign(TopicPartition partition) {
        generation++;
        positions.put(partition, committed.getOrDefault(partition, 0L));
        listener.onPartitionsAssigned(List.of(partition));
    }

    private Object invoke(String name, Object[] args) {
        if (name.equals("metrics")) {
            return metrics;
        }
        if (name.equals("wakeup")) {
            wakeupPending = true;
            return null;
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

    @SuppressWarnings({"unchecked", "removal"})
    private Object call(String name, Object[] args) {
        switch (name) {
            case "poll" -> {
                return poll();
            }
            case "assignment" -> {
                return Set.copyOf(positions.keySet());
            }
            case "paused" -> {
                return Set.copyOf(paused);
            }
            case "position" -> {
                return positions.get(owned((TopicPartition) args[0]));
            }
            case "groupMetadata" -> {
                return new ConsumerGroupMetadata("group", generation, "member", Optional.empty());
            }
            case "pause" -> ((Collection<TopicPartition>) args[0]).forEach(it -> paused.add(owned(it)));
            case "resume" -> ((Collection<TopicPartition>) args[0]).forEach(it -> paused.remove(owned(it)));
            case "seek" -> positions.put(owned((TopicPartition) args[0]), (Long) args[1]);
            case "assign" -> ((Collection<TopicPartition>) args[0]).forEach(it -> positions.put(it, 0L));
            case "commitSync" -> {
                throwIfWoken();
                commit((Map<TopicPartition, OffsetAndMetadata>) args[0]);
            }
            case "commitAsync" -> {
                Map<TopicPartition, OffsetAndMetadata> offsets = (Map<TopicPartition, OffsetAndMetadata>) args[0];
                commit(offsets);
                answers.add(() -> ((OffsetCommitCallback) args[1]).onComplete(offsets, null));
            }
            case "close" -> closed = true;
            default -> throw new UnsupportedOperationException(name);
        }
        return null;
    }

    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    private ConsumerRecords<String, String> poll() {
        throwIfWoken();
        polls++;
        fetched.clear();
        while (!answers.isEmpty()) {
            answers.remove().run();
        }
        if (!inPolls.isEmpty()) {
            inPolls.remove().run();
        }
        return new ConsumerRecords<>(Map.copyOf(fetched));
    }

    private void commit(Map<TopicPartition, OffsetAndMetadata> offsets) {
        offsets.forEach((partition, offset) -> {
            if (!positions.containsKey(partition)) {
                faults.add("a commit for another member's partition");
            }
            committed.put(partition, offset.offset());
        });
    }

    private void throwIfWoken() {
        if (wakeupPending) {
            wakeupPending = false;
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
