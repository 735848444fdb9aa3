package io.github.kafkawatchdog.internal.workers.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.settings.Order;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Random calls, failures, acknowledgments, seeks back, rebalances and a change of order, against a model that knows what the
 * listener has really done.
 */
class SchedulerModelTest {

    private static final int RECORDS = 120;

    @ParameterizedTest
    @CsvSource({
        "KEY,ONE_BY_ONE,AUTOMATIC", "KEY,BATCH,AUTOMATIC", "KEY,SINGLE,CUMULATIVE", "KEY,BATCH,CUMULATIVE",
        "KEY,SINGLE,INDIVIDUAL", "PARTITION,ONE_BY_ONE,AUTOMATIC", "PARTITION,BATCH,CUMULATIVE",
                "NONE,ONE_BY_ONE,AUTOMATIC",
        "NONE,SINGLE,CUMULATIVE"
    })
    void everyRecordIsHandledInItsKeysOrderAndNoCommitCoversOneThatIsNot(
            Order order, WorkerPlan.Delivery delivery, WorkerPlan.Acks acks) {
        for (int seed = 0; seed < 150; seed++) {
            try {
                new Run(Fixtures.plan(4, order, delivery, acks), new Random(seed)).play();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("seed " + seed, e);
            }
        }
    }

    /** A partition as the broker and the listener know it. */
    private static final class Log {
        final TopicPartition id;
        final List<String> keys = new ArrayList<>();
        final Set<Long> called = new HashSet<>();

        /** Called and acknowledged, so that a commit may cover it. */
        final Set<Long> done = new HashSet<>();

        OffsetAndMetadata committed;
        long position;

        Log(TopicPartition id) {
            this.id = id;
        }
    }

    /** A call that has returned without an acknowledgment. */
    private record Open(Worker<String, String> worker, HandOut<String, String> handOut, List<Long> offsets) {}

    private static final class Run {
        final Random random;
        final WorkerPlan plan;
        final Scheduler<String, String> scheduler;
        final Map<TopicPartition, Log> logs = new LinkedHashMap<>();
        final Map<Worker<String, String>, List<String>> busy = new HashMap<>();
        final List<Open> open = new ArrayList<>();
        long now;

        Run(WorkerPlan plan, Random random) {
            this.random = random;
            this.plan = plan;
            this.scheduler = Fixtures.scheduler(plan, () -> 1 + random.nextInt(5));
            IntStream.range(0, 6).forEach(i -> Fixtures.addWorker(scheduler));
            for (int partition = 0; partition < 2; partition++) {
                Log log = new Log(new TopicPartition("orders", partition));
                random.ints(RECORDS, 0, 7).forEach(key -> log.keys.add("k" + key));
                logs.put(log.id, log);
                scheduler.buffer.assign(log.id);
            }
        }

        void play() {
            for (int step = 0; step < 900; step++) {
                now += 1_000_000;
                Log log = logs.get(new TopicPartition("orders", random.nextInt(2)));
                int action = random.nextInt(200);
                if (action < 15) {
                    fetch(log);
                } else if (action < 30) {
                    commit(log);
                } else if (action < 32) {
                    scheduler.seeks.request(queue(log), random.nextInt((int) queue(log).furthestHandedOut + 1));
                } else if (action < 34) {
                    rebalance(log);
                } else if (action < 44) {
                    scheduler.tick(now += 30_000_000);
                    makeRequestedSeeks();
                } else if (action < 60 && !open.isEmpty()) {
                    acknowledge(open.get(random.nextInt(open.size())));
                } else if (action == 60 && random.nextInt(10) == 0) {
                    scheduler.orderByPartition();
                } else {
                    advance(scheduler.workers.get(random.nextInt(6)), true);
                }
            }
            drain();
        }

        /** As the pump does at each round. */
        private void makeRequestedSeeks() {
            scheduler.seeks.makeRequested();
            for (PartitionQueue<String, String> partition : scheduler.buffer.partitions()) {
                long target = scheduler.seeks.takeRequestBeforeFetch(partition);
                if (target != PartitionQueue.NOWHERE) {
                    partition.offsets.sought(target);
                    partition.clientSeek = target;
                }
            }
        }

        private void drain() {
            for (int round = 0; round < 3000 && !logs.values().stream().allMatch(this::isCommittedToItsEnd); round++) {
                scheduler.tick(now += 30_000_000);
                makeRequestedSeeks();
                logs.values().forEach(this::fetch);
                scheduler.workers.forEach(worker -> advance(worker, false));
                List.copyOf(open).forEach(this::acknowledge);
                logs.values().forEach(this::commit);
            }
            assertThat(logs.values()).allMatch(this::isCommittedToItsEnd);
            assertThat(logs.values()).allSatisfy(log -> assertThat(log.done).hasSize(RECORDS));
            assertThat(List.of(
                            scheduler.buffer.bytes,
                            scheduler.buffer.waiting,
                            scheduler.buffer.keys,
                            scheduler.limit.running(),
                            scheduler.acknowledgments.open(),
                            scheduler.retries.all().size()))
                    .allMatch(count -> count.longValue() == 0);
        }

        private boolean isCommittedToItsEnd(Log log) {
            return log.committed != null
                    && log.committed.offset() == RECORDS
                    && queue(log).records == 0
                    && queue(log).requestedSeek == null
                    && queue(log).clientSeek == PartitionQueue.NOWHERE;
        }

        private PartitionQueue<String, String> queue(Log log) {
            return scheduler.buffer.partition(log.id);
        }

        private void fetch(Log log) {
            PartitionQueue<String, String> partition = queue(log);
            if (partition.clientSeek != PartitionQueue.NOWHERE) {
                log.position = partition.clientSeek;
                partition.clientSeek = PartitionQueue.NOWHERE;
            }
            List<Task<String, String>> tasks = new ArrayList<>();
            for (int left = 1 + random.nextInt(20); left > 0 && log.position < RECORDS; left--, log.position++) {
                tasks.add(Fixtures.task(scheduler, log.id, log.position, log.keys.get((int) log.position), 10));
            }
            if (!tasks.isEmpty()) {
                scheduler.add(partition, tasks);
            }
        }

        private void commit(Log log) {
            OffsetAndMetadata commit = queue(log).offsets.toCommit(UnfinishedOffsets.MAX_BITS);
            log.committed = commit != null ? commit : log.committed;
            assertThat(log.done).containsAll(Fixtures.covered(log.id, log.committed, RECORDS));
        }

        private void rebalance(Log log) {
            scheduler.remove(queue(log));
            scheduler.buffer.assign(log.id);
            log.position = log.committed != null ? log.committed.offset() : 0;
            if (log.committed != null) {
                queue(log).offsets.inherit(log.committed);
            }
        }

        private void advance(Worker<String, String> worker, boolean mayFail) {
            if (worker.handOut == null) {
                if (scheduler.handOuts.handOut(worker, now)) {
                    begin(worker);
                }
                return;
            }
            HandOut<String, String> handOut = worker.handOut;
            busy.remove(worker);
            int fate = mayFail ? random.nextInt(12) : 99;
            if (fate == 0) {
                fail(worker, handOut);
            } else if (fate == 1) {
                handOut.close();
                handOut.outcome.seek(
                        handOut.partition(), Math.max(0, handOut.offsetAt(handOut.callStart()) - random.nextInt(4)));
                succeed(worker, handOut);
            } else {
                succeed(worker, handOut);
                if (handOut.isOneByOne()
                        && handOut.claimed() < handOut.size()
                        && handOut.isOpen()
                        && handOut.claim(handOut.claimed())) {
                    begin(worker);
                    return;
                }
            }
            scheduler.settle(worker, now);
        }

        private void begin(Worker<String, String> worker) {
            HandOut<String, String> handOut = worker.handOut;
            Log log = logs.get(handOut.partition());
            List<String> keys = new ArrayList<>();
            Set<Long> before = new HashSet<>(log.called);
            for (Task<String, String> task : handOut.current()) {
                String key = log.keys.get((int) task.offset);
                keys.add(log.id + key);
                for (long earlier = 0; earlier < task.offset && plan.order() != Order.NONE; earlier++) {
                    if (plan.order() == Order.PARTITION
                            || log.keys.get((int) earlier).equals(key)) {
                        assertThat(before).as("before " + task.offset).contains(earlier);
                    }
                }
                before.add(task.offset);
            }
            if (plan.order() != Order.NONE) {
                assertThat(busy.values()).allMatch(others -> Collections.disjoint(others, keys));
            }
            assertThat(scheduler.limit.running()).isLessThanOrEqualTo(4);
            busy.put(worker, keys);
        }

        private void fail(Worker<String, String> worker, HandOut<String, String> handOut) {
            Outcome outcome = handOut.outcome;
            outcome.doneBefore = handOut.callStart();
            outcome.result = Outcome.Result.PASSED_OVER;
            if (!handOut.isOneByOne() && random.nextBoolean()) {
                outcome.doneBefore = outcome.failedIndex = random.nextInt(handOut.claimed());
                Log log = logs.get(handOut.partition());
                handOut.tasks.subList(0, outcome.failedIndex).forEach(task -> {
                    log.called.add(task.offset);
                    log.done.add(task.offset);
                });
            }
            scheduler.failures.failed(worker, handOut, Failures.Kind.FATAL, "failure", now);
            outcome.repeat = random.nextBoolean() ? Outcome.Repeat.HERE : Outcome.Repeat.ANYWHERE;
        }

        private void succeed(Worker<String, String> worker, HandOut<String, String> handOut) {
            List<Long> offsets =
                    handOut.current().stream().map(task -> task.offset).toList();
            Log log = logs.get(handOut.partition());
            log.called.addAll(offsets);
            handOut.outcome.doneBefore = handOut.claimed();
            handOut.outcome.succeeded++;
            if (plan.listener().acks() == WorkerPlan.Acks.AUTOMATIC) {
                log.done.addAll(offsets);
                return;
            }
            handOut.outcome.result = Outcome.Result.UNACKNOWLEDGED;
            open.add(new Open(worker, handOut, offsets));
            if (random.nextBoolean()) {
                acknowledge(open.get(open.size() - 1));
            }
        }

        /** A listener that acknowledges cumulatively has done all that its thread had of the partition before. */
        private void acknowledge(Open call) {
            Log log = logs.get(call.handOut.partition());
            for (Open earlier : open.subList(0, Math.max(0, open.indexOf(call)))) {
                if (plan.listener().acks() == WorkerPlan.Acks.CUMULATIVE
                        && earlier.worker == call.worker
                        && earlier.handOut.partition().equals(log.id)) {
                    log.done.addAll(earlier.offsets);
                }
            }
            log.done.addAll(call.offsets);
            open.remove(call);
            scheduler.acknowledgments.acknowledge(
                    call.worker, call.handOut, call.handOut.claimed(), random.nextInt(4) == 0, now);
        }
    }
}
