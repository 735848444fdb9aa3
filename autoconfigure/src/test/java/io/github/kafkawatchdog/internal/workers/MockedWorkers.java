package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.workers.pump.Lookups;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import io.github.kafkawatchdog.internal.workers.schedule.Fixtures;
import io.github.kafkawatchdog.internal.workers.schedule.Outcome;
import io.github.kafkawatchdog.internal.workers.schedule.Worker;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;

/** Three workers and their pump, on the test's one thread, with Kafka's mock client and an injected clock. */
abstract class MockedWorkers {

    static final TopicPartition ORDERS = Fixtures.ORDERS;

    final Deque<Runnable> answers = new ArrayDeque<>();
    final List<Map<TopicPartition, OffsetAndMetadata>> sent = new ArrayList<>();
    final List<WorkerCalls<String, String>> started = new ArrayList<>();
    final Map<WorkerCalls<String, String>, Consumer<String, String>> virtual = new HashMap<>();
    Exception commitFailure;
    boolean answersAtOnce;
    long now;
    int threadsLeft = Integer.MAX_VALUE;
    boolean maySeekAtAssignment;
    Workers<String, String> workers;
    Consumer<String, String> container;

    /** Answers a commit when the test says so. */
    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    final MockConsumer<String, String> client = new MockConsumer<>(OffsetResetStrategy.EARLIEST) {
        @Override
        public synchronized void commitAsync(
                Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback callback) {
            sent.add(offsets);
            answers.add(() -> callback.onComplete(offsets, commitFailure));
            if (answersAtOnce) {
                answers.remove().run();
            }
        }

        @Override
        public synchronized Map<TopicPartition, OffsetAndMetadata> committed(
                Set<TopicPartition> ids, Duration timeout) {
            return committed(ids);
        }

        @Override
        public synchronized Map<TopicPartition, OffsetAndMetadata> committed(Set<TopicPartition> ids) {
            return group;
        }
    };

    Map<TopicPartition, OffsetAndMetadata> group = Map.of();

    @SuppressWarnings("unchecked")
    void start() {
        WorkersHost<String, String> host = (WorkersHost<String, String>) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {WorkersHost.class},
                (proxy, method, args) -> switch (method.getName()) {
                    case "name" -> "listener=orders";
                    case "isRunning" -> true;
                    case "hasInitialOffset", "isContainersOwnCall", "isPauseRequested" -> false;
                    case "waitingForConnections" -> 0;
                    case "startWorker" -> startWorker((Worker<String, String>) args[0]);
                    default -> null;
                });
        WorkerPlan.Listener listener = new WorkerPlan.Listener(
                WorkerPlan.Delivery.SINGLE, WorkerPlan.Acks.AUTOMATIC, false, maySeekAtAssignment, false);
        workers = new Workers<>(
                Fixtures.scheduler(Fixtures.plan(3, Order.KEY, listener, null), () -> 1),
                new RecordReader<>((partition, offset) -> null),
                new Lookups<>(() -> client),
                host,
                () -> now);
        client.assign(List.of(ORDERS));
        client.updateBeginningOffsets(Map.of(ORDERS, 0L));
        client.updateEndOffsets(Map.of(ORDERS, 100L));
        workers.attach(client, client);
        container = Calls.consumerProxy(
                (proxy, method, args) -> workers.invoke(method, args != null ? args : new Object[0]));
    }

    private boolean startWorker(Worker<String, String> worker) {
        if (worker.number > threadsLeft) {
            throw new OutOfMemoryError("unable to create native thread");
        }
        return started.add(new WorkerCalls<>(workers, worker));
    }

    void fetch(long from, String keys) {
        round();
        IntStream.range(0, keys.length())
                .forEach(i -> client.addRecord(Fixtures.record(ORDERS, from + i, keys.substring(i, i + 1))));
        round();
        round();
    }

    void round() {
        now += Duration.ofMillis(250).toNanos();
        while (!answers.isEmpty()) {
            answers.remove().run();
        }
        container.poll(Duration.ZERO);
    }

    List<Long> poll(int worker) {
        List<Long> offsets = new ArrayList<>();
        virtual.computeIfAbsent(started.get(worker), calls -> calls.newContainerConsumer(() -> {}))
                .poll(Duration.ZERO)
                .forEach(record -> offsets.add(record.offset()));
        return offsets;
    }

    /** The worker's call returns, and it polls again. */
    List<Long> finish(int worker) {
        started.get(worker).returned(Outcome.Result.HANDLED);
        virtual.get(started.get(worker)).commitSync(Map.of(), Duration.ZERO);
        return poll(worker);
    }

    OffsetAndMetadata lastCommit() {
        round();
        round();
        return sent.get(sent.size() - 1).get(ORDERS);
    }
}
