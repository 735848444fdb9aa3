package io.github.kafkawatchdog.internal.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.workers.WorkerPlan.Delivery;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Random fetches, calls, failures, seeks, rebalances and crashes, judged by a model that is a few sets of offsets. */
class SchedulerModelTest {

    private static final int SEEDS = 60;
    private static final int STEPS = 600;
    private static final int WORKERS = 4;

    @ParameterizedTest
    @CsvSource({"KEY,SINGLE", "KEY,ONE_BY_ONE", "KEY,BATCH", "PARTITION,ONE_BY_ONE", "NONE,ONE_BY_ONE", "NONE,BATCH"})
    void everyRecordIsHandledInItsKeysOrderAndNoCommitCoversOneThatIsNot(Order order, Delivery delivery) {
        for (int seed = 0; seed < SEEDS; seed++) {
            try {
                new Run(seed, order, delivery).run();
            } catch (AssertionError | RuntimeException e) {
                throw new AssertionError("Seed " + seed, e);
            }
        }
    }

    /** One partition as the broker and the application know it. */
    private static final class Log {
        final TopicPartition id;
        final TreeMap<Long, String> keys = new TreeMap<>();

        /** What must still be handled. */
        final TreeSet<Long> due = new TreeSet<>();

        /** Handled, and not acknowledged yet. */
        final Set<Long> open = new HashSet<>();

        final Set<Long> skipped = new HashSet<>();

        OffsetAndMetadata committed = new OffsetAndMetadata(0);
        long position;

        Log(TopicPartition id) {
            this.id = id;
        }

        /** The records that a new owner would be given. */
        Set<Long> deliveredAfterARestart() {
            UnfinishedOffsets heir = new UnfinishedOffsets(id);
            heir.inherit(committed);
            return keys.tailMap(committed.offset()).keySet().stream()
                    .filter(offset -> !heir.skipIfFinishedEarlier(Fixtures.record(id, offset, "")))
                    .collect(Collectors.toSet());
        }
    }

    /** A worker as its container sees itself. */
    private static final class Hand {
        final Worker<String, String> worker;
        final List<Long> call = new ArrayList<>();
        final Map<Log, List<Long>> unacknowledged = new HashMap<>();
        Iterator<ConsumerRecord<String, String>> rest;
        Log log;

        /** From this offset on, a seek or a rebalance has overtaken the call. */
        long voidFrom;

        Hand(Worker<String, String> worker) {
            this.worker = worker;
        }
    }

    private static final class Run {
        private final Random random;
        private final Order order;
        private final Delivery delivery;
        private final Scheduler<String, String> scheduler;
        private final List<Log> logs = new ArrayList<>();
        private final List<Hand> hands;
        private final Map<String, Hand> failedOn = new HashMap<>();
        private long now;

        Run(int seed, Order order, Delivery delivery) {
            this.random = new Random(seed);
            this.order = order;
            this.delivery = delivery;
            this.scheduler = Fixtures.scheduler(
                    Fixtures.plan(WORKERS, order, delivery),
                    new RecordBuffer.Bounds(60, 1000),
                    Fixtures.sized(() -> 1 + random.nextInt(6)));
            this.hands = scheduler.workers.stream().map(Hand::new).toList();
            for (int partition = 0; partition < 2; partition++) {
                Log log = new Log(new TopicPartition("orders", partition));
                for (long offset = 0;
                        log.keys.size() < 150;
                        offset += random.nextInt(5) == 0 ? 2 + random.nextInt(9) : 1) {
                    log.keys.put(offset, random.nextInt(9) == 0 ? null : "k" + random.nextInt(1 + random.nextInt(12)));
                }
                log.due.addAll(log.keys.keySet());
                logs.add(log);
                assign(log);
            }
        }

        void run() {
            for (int step = 0; step < STEPS; step++) {
                Log log = logs.get(random.nextInt(logs.size()));
                now += random.nextInt(30_000_000);
                int choice = random.nextInt(100);
                if (choice < 72) {
                    advance(hands.get(random.nextInt(WORKERS)), true);
                } else if (choice < 86) {
                    fetch(log);
                } else if (choice < 92) {
                    commit(log);
                } else if (choice < 96) {
                    scheduler.reclaimOverdue(now);
                } else if (choice < 98) {
                    seek(log);
                } else {
                    rebalance(log, choice == 98);
                }
            }
            drain();
        }

        private void drain() {
            for (int round = 0; round < 2000; round++) {
                now += 100_000_000;
                logs.forEach(this::fetch);
                hands.forEach(hand -> advance(hand, false));
            }
            for (Log log : logs) {
                commit(log);
                assertThat(log.due).isEmpty();
                assertThat(log.deliveredAfterARestart()).isEmpty();
            }
            RecordBuffer<String, String> buffer = scheduler.buffer;
            assertThat(List.of(buffer.records, (int) buffer.bytes, buffer.waiting, buffer.keys))
                    .containsOnly(0);
        }

        private PartitionQueue<String, String> queue(Log log) {
            return scheduler.buffer.partition(log.id);
        }

        private void assign(Log log) {
            scheduler.buffer.assign(log.id);
            queue(log).offsets.inherit(log.committed);
            log.position = log.committed.offset();
        }

        private void fetch(Log log) {
            List<Task<String, String>> tasks = log.keys.tailMap(log.position).entrySet().stream()
                    .limit(1 + random.nextInt(12))
                    .map(it -> new Task<>(Fixtures.record(log.id, it.getKey(), it.getValue()), order))
                    .toList();
            if (!tasks.isEmpty() && scheduler.buffer.mayFetch(queue(log))) {
                log.position = tasks.get(tasks.size() - 1).offset + 1;
                scheduler.add(queue(log), tasks);
                assertThat(queue(log).records).isLessThan(30 + 12);
            }
        }

        private void commit(Log log) {
            if (queue(log).offsets.hasChanged()) {
                log.committed = queue(log).offsets.toCommit(UnfinishedOffsets.MAX_BITS);
                assertThat(log.deliveredAfterARestart()).containsAll(log.due).containsAll(openAndLater(log));
            }
        }

        /** A restart must not end a key on an older record, so what follows an unacknowledged one comes again too. */
        private Set<Long> openAndLater(Log log) {
            Set<Long> again = new HashSet<>(log.open);
            for (long open : log.open) {
                log.keys.tailMap(open).keySet().stream()
                        .filter(later -> sameKey(log, open, later) && !log.skipped.contains(later))
                        .forEach(again::add);
            }
            return again;
        }

        /** Back to any record up to the position, or forward by someone who is at a random one. */
        private void seek(Log log) {
            long target = random.nextLong(log.position + 1);
            if (random.nextBoolean() || log.position > log.keys.lastKey()) {
                scheduler.seeks.move(queue(log), Seeks.END, target);
            } else {
                scheduler.seeks.move(queue(log), target, log.position);
                // Passed over, unless a worker has it already: the application has said that it does not mind.
                List.copyOf(log.due.subSet(target, log.position)).stream()
                        .filter(offset -> !isHeld(log, offset))
                        .forEach(offset -> {
                            log.due.remove(offset);
                            log.skipped.add(offset);
                        });
                target = log.position;
            }
            log.position = target;
            log.due.addAll(log.keys.tailMap(target).keySet());
            overtake(log, target);
            commit(log);
        }

        private boolean isHeld(Log log, long offset) {
            return failedOn.containsKey(log.id + "@" + offset)
                    || hands.stream()
                            .anyMatch(hand -> hand.log == log && hand.call.contains(offset) && offset < hand.voidFrom);
        }

        private void overtake(Log log, long from) {
            log.open.removeIf(offset -> offset >= from);
            log.keys.tailMap(from).keySet().forEach(offset -> failedOn.remove(log.id + "@" + offset));
            for (Hand hand : hands) {
                hand.voidFrom = hand.log == log ? Math.min(hand.voidFrom, from) : hand.voidFrom;
                hand.unacknowledged.getOrDefault(log, new ArrayList<>()).removeIf(offset -> offset >= from);
            }
        }

        /** A graceful one repeats only what was in a call or not acknowledged. */
        private void rebalance(Log log, boolean graceful) {
            scheduler.reclaim(queue(log));
            if (graceful) {
                commit(log);
                Set<Long> expected = new HashSet<>(log.due);
                expected.addAll(openAndLater(log));
                expected.addAll(log.skipped);
                assertThat(log.deliveredAfterARestart()).isSubsetOf(expected);
            }
            scheduler.remove(queue(log));
            log.due.addAll(log.deliveredAfterARestart());
            overtake(log, 0);
            assign(log);
        }

        /** Ends the worker's call if it has one, and begins the next. */
        private void advance(Hand hand, boolean mayFail) {
            if (!hand.call.isEmpty()) {
                end(hand, mayFail);
            }
            if (hand.rest == null || !hand.rest.hasNext()) {
                hand.rest = null;
                scheduler.settle(hand.worker, now);
                if (!scheduler.handOut(hand.worker, now)) {
                    acknowledgeLate(hand);
                    return;
                }
                hand.rest = hand.worker.handOut.asPollResult().iterator();
                hand.log = logs.get(hand.worker.handOut.partition.id.partition());
                hand.voidFrom = Long.MAX_VALUE;
            }
            do {
                begin(hand, hand.rest.next().offset());
            } while (delivery == Delivery.BATCH && hand.rest.hasNext());
        }

        private boolean sameKey(Log log, long one, long other) {
            return order == Order.PARTITION
                    || (order == Order.KEY && Objects.equals(log.keys.get(one), log.keys.get(other)));
        }

        private void begin(Hand hand, long offset) {
            Log log = hand.log;
            assertThat(log.due).as("due").contains(offset);
            assertThat(failedOn.getOrDefault(log.id + "@" + offset, hand))
                    .as("retried on")
                    .isSameAs(hand);
            assertThat(hand.call).allMatch(earlier -> earlier < offset);
            assertThat(log.due.headSet(offset))
                    .as("overtaken by " + offset)
                    .noneMatch(earlier -> sameKey(log, earlier, offset) && !hand.call.contains(earlier));
            for (Hand other : hands) {
                if (other != hand && other.log == log) {
                    assertThat(other.call).as("overlapped by " + offset).noneMatch(it -> sameKey(log, it, offset));
                }
            }
            failedOn.remove(log.id + "@" + offset);
            hand.call.add(offset);
        }

        private void end(Hand hand, boolean mayFail) {
            HandOut<String, String> handOut = hand.worker.handOut;
            int handled = mayFail && random.nextInt(6) == 0 ? random.nextInt(hand.call.size()) : hand.call.size();
            List<Long> unacknowledged = hand.unacknowledged.computeIfAbsent(hand.log, log -> new ArrayList<>());
            boolean acknowledges = delivery == Delivery.ONE_BY_ONE || !mayFail || random.nextInt(4) > 0;
            for (long offset : hand.call.subList(0, handled)) {
                if (offset < hand.voidFrom) {
                    hand.log.due.remove(offset);
                    hand.log.open.add(offset);
                    unacknowledged.add(offset);
                }
            }
            if (handled > 0 && acknowledges) {
                assertThat(handOut.acknowledge(hand.call.get(handled - 1) + 1)).isTrue();
                cover(hand.log, unacknowledged, hand.call.get(handled - 1));
            }
            if (handled < hand.call.size()) {
                long failed = hand.call.get(handled);
                assertThat(handOut.seek(failed)).isTrue();
                if (failed < hand.voidFrom) {
                    failedOn.put(hand.log.id + "@" + failed, hand);
                }
            }
            hand.call.clear();
        }

        private static void cover(Log log, List<Long> delivered, long acknowledged) {
            delivered.removeIf(offset -> offset <= acknowledged && log.open.remove(offset));
        }

        private void acknowledgeLate(Hand hand) {
            hand.unacknowledged.forEach((log, offsets) -> {
                if (!offsets.isEmpty()) {
                    List<Long> covered = offsets.subList(0, 1 + random.nextInt(offsets.size()));
                    scheduler.acknowledge(hand.worker, log.id, covered.get(covered.size() - 1) + 1);
                    cover(log, covered, covered.get(covered.size() - 1));
                }
            });
        }
    }
}
