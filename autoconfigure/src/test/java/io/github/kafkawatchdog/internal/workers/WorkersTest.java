package io.github.kafkawatchdog.internal.workers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.workers.pump.Lookups;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import io.github.kafkawatchdog.internal.workers.schedule.Failures;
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
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.clients.consumer.RetriableCommitFailedException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.junit.jupiter.api.Test;

/** The pump, its commits and a worker's two consumers, on one thread with Kafka's mock client and an injected clock. */
class WorkersTest {

    private static final TopicPartition ORDERS = Fixtures.ORDERS;

    private final Deque<Runnable> answers = new ArrayDeque<>();
    private final List<Map<TopicPartition, OffsetAndMetadata>> sent = new ArrayList<>();
    private final List<WorkerCalls<String, String>> started = new ArrayList<>();
    private final Map<WorkerCalls<String, String>, Consumer<String, String>> virtual = new HashMap<>();
    private Exception commitFailure;
    private long now;
    private boolean maySeekAtAssignment;
    private Workers<String, String> workers;
    private Consumer<String, String> container;

    /** Answers a commit when the test says so. */
    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    private final MockConsumer<String, String> client = new MockConsumer<>(OffsetResetStrategy.EARLIEST) {
        @Override
        public synchronized void commitAsync(
                Map<TopicPartition, OffsetAndMetadata> offsets, OffsetCommitCallback callback) {
            sent.add(offsets);
            answers.add(() -> callback.onComplete(offsets, commitFailure));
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

    private Map<TopicPartition, OffsetAndMetadata> group = Map.of();

    @SuppressWarnings("unchecked")
    private void start() {
        WorkersHost<String, String> host = (WorkersHost<String, String>) Proxy.newProxyInstance(
                getClass().getClassLoader(),
                new Class<?>[] {WorkersHost.class},
                (proxy, method, args) -> switch (method.getName()) {
                    case "name" -> "listener=orders";
                    case "isRunning" -> true;
                    case "hasInitialOffset", "isContainersOwnCall", "isPauseRequested" -> false;
                    case "waitingForConnections" -> 0;
                    case "startWorker" -> started.add(new WorkerCalls<>(workers, (Worker<String, String>) args[0]));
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

    private void fetch(long from, String keys) {
        round();
        IntStream.range(0, keys.length())
                .forEach(i -> client.addRecord(Fixtures.record(ORDERS, from + i, keys.substring(i, i + 1))));
        round();
        round();
    }

    private void round() {
        now += Duration.ofMillis(250).toNanos();
        while (!answers.isEmpty()) {
            answers.remove().run();
        }
        container.poll(Duration.ZERO);
    }

    private List<Long> poll(int worker) {
        List<Long> offsets = new ArrayList<>();
        virtual.computeIfAbsent(started.get(worker), calls -> calls.newContainerConsumer(() -> {}))
                .poll(Duration.ZERO)
                .forEach(record -> offsets.add(record.offset()));
        return offsets;
    }

    /** The worker's call returns, and it polls again. */
    private List<Long> finish(int worker) {
        started.get(worker).returned(Outcome.Result.HANDLED);
        virtual.get(started.get(worker)).commitSync(Map.of(), Duration.ZERO);
        return poll(worker);
    }

    private OffsetAndMetadata lastCommit() {
        round();
        round();
        return sent.get(sent.size() - 1).get(ORDERS);
    }

    @Test
    void workersStartOnlyForRecordsThatCanRunAndNoMoreThanTheLimit() {
        start();
        round();
        assertThat(started).isEmpty();

        fetch(0, "aab");
        assertThat(started).hasSize(2);

        fetch(3, "cdef");
        assertThat(started).hasSize(3);
    }

    @Test
    void theCommitStaysAtTheFirstUnfinishedRecordAndListsWhatFinishedBeyondIt() {
        start();
        fetch(0, "abc");
        poll(0);
        poll(1);

        finish(1);

        assertThat(Fixtures.covered(ORDERS, lastCommit(), 3)).containsExactly(1L);
        assertThat(container.position(ORDERS)).isZero();
    }

    @Test
    void aRecordComesAgainUnlessItsContainerCommitsIt() {
        start();
        fetch(0, "aa");

        assertThat(List.of(poll(0), poll(0), finish(0))).containsExactly(List.of(0L), List.of(0L), List.of(1L));
    }

    @Test
    void aContainerThatDoesNotCommitACallThatReturnedIsStopped() {
        start();
        fetch(0, "a");
        poll(0);

        started.get(0).returned(Outcome.Result.HANDLED);

        assertThatThrownBy(() -> poll(0)).isInstanceOf(LinkageError.class).hasMessageContaining("did not commit");
    }

    @Test
    void thoseThatWaitForACommitShareOneAndWaitThroughAFailureThatPasses() {
        start();
        fetch(0, "a");
        poll(0);
        finish(0);
        CompletableFuture<Void> commit = workers.pump().commits.nextCommit();
        assertThat(workers.pump().commits.nextCommit()).isSameAs(commit);
        round();
        commitFailure = new RetriableCommitFailedException("the coordinator has moved");
        round();
        round();
        assertThat(commit).isNotDone();

        commitFailure = null;
        round();

        assertThat(commit).isCompleted();
        assertThat(lastCommit().offset()).isOne();
    }

    @Test
    void aCommitForADeletedTopicIsNotSentAgainAndThePartitionBeginsAnew() {
        start();
        fetch(0, "aaa");
        poll(0);
        round();
        finish(0);
        round();
        commitFailure = new RetriableCommitFailedException(new UnknownTopicOrPartitionException("deleted"));
        sent.clear();

        round();
        commitFailure = null;
        finish(0);
        round();

        assertThat(sent).isEmpty();
        assertThat(client.position(ORDERS)).isZero();
        assertThat(workers.snapshot().waiting()).isZero();
    }

    @Test
    void aCallSeesItsOwnSeeksAndOnlyItsLastOneActs() {
        start();
        fetch(0, "aaa");
        poll(0);
        Consumer<String, String> listeners = started.get(0).applicationConsumer();

        long position = listeners.position(ORDERS);
        listeners.seekToEnd(List.of(ORDERS));
        long end = listeners.position(ORDERS);
        round();
        listeners.seek(ORDERS, position);

        assertThat(end - position).isEqualTo(99);
        assertThat(finish(0)).containsExactly(1L);
    }

    @Test
    void aCallThatAsksForTheGroupsMetadataIsRepeatedOnlyAfterAllEarlierRecords() {
        start();
        fetch(0, "aab");
        poll(0);
        poll(1);

        assertThatThrownBy(started.get(1).applicationConsumer()::groupMetadata)
                .isInstanceOf(CallAbortedException.class);
        assertThat(started.get(1).failed(Failures.Kind.ORDINARY, "wrapped", -1)).isFalse();

        assertThat(List.of(poll(1), finish(0), finish(0))).containsExactly(List.of(), List.of(1L), List.of(2L));
    }

    @Test
    void theContainersCommitOfACallThatWasRolledBackFinishesNothing() {
        start();
        fetch(0, "aa");
        poll(0);
        started.get(0).returned(Outcome.Result.HANDLED);

        started.get(0).undo();
        virtual.get(started.get(0)).commitSync(Map.of(), Duration.ZERO);

        assertThat(poll(0)).containsExactly(0L);
    }

    @Test
    void aListenerCannotChangeItsConsumersMembership() {
        start();
        fetch(0, "a");

        assertThatThrownBy(() -> started.get(0).applicationConsumer().unsubscribe())
                .isInstanceOf(UnsupportedOperationException.class);
    }

    @Test
    void keysRunOnlyOnceTheGroupKnowsThatAndASeekAtTheNextAssignmentThenStopsAtTheCommit() {
        maySeekAtAssignment = true;
        start();
        fetch(0, "ab");
        assertThat(started).isEmpty();
        group = Map.of(ORDERS, lastCommit());
        assertThat(started).hasSize(2);

        start();
        container.seek(ORDERS, Math.min(2, container.endOffsets(List.of(ORDERS)).get(ORDERS)));

        assertThat(client.position(ORDERS)).isZero();
        assertThat(workers.snapshot().order()).isEqualTo(Order.PARTITION);
    }

    @Test
    void aSeekAtAssignmentMeansWhatItSaysIfNoWorkersLeftAnythingUnfinished() {
        group = Map.of(ORDERS, new OffsetAndMetadata(0));
        start();

        container.seek(ORDERS, 2);

        assertThat(client.position(ORDERS)).isEqualTo(2);
    }
}
