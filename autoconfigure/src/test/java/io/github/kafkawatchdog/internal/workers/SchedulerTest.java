package io.github.kafkawatchdog.internal.workers;

import static io.github.kafkawatchdog.internal.workers.Fixtures.ORDERS;
import static io.github.kafkawatchdog.internal.workers.Fixtures.add;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.settings.Order;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The scheduler's choices and bounds, which the model test leaves open. */
class SchedulerTest {

    private static final TopicPartition OTHER = new TopicPartition("orders", 1);
    private static final long SECOND = 1_000_000_000;

    private Scheduler<String, String> scheduler = with(2, RecordBuffer.Bounds.DEFAULT);

    private static Scheduler<String, String> with(int workers, RecordBuffer.Bounds bounds) {
        return Fixtures.scheduler(
                Fixtures.plan(workers, Order.KEY, WorkerPlan.Delivery.SINGLE), bounds, Fixtures.sized(() -> 1));
    }

    /** Returns what the worker gets, as partition@offset. */
    private String poll(int index, long now) {
        Worker<String, String> worker = scheduler.workers.get(index);
        scheduler.settle(worker, now);
        return scheduler.handOut(worker, now)
                ? worker.handOut.partition.id.partition() + "@" + worker.handOut.tasks.get(0).offset
                : "nothing";
    }

    private String finishAndPoll(int index) {
        HandOut<String, String> handOut = scheduler.workers.get(index).handOut;
        handOut.acknowledge(handOut.position());
        return poll(index, 0);
    }

    @Test
    void partitionsTakeTurnsAndEachGivesItsOldestFreeRecord() {
        add(scheduler, ORDERS, 0, "abacd");
        add(scheduler, OTHER, 0, "xyz");
        assertThat(List.of(poll(0, 0), finishAndPoll(0), finishAndPoll(0), finishAndPoll(0), finishAndPoll(0)))
                .containsExactly("0@0", "1@0", "0@1", "1@1", "0@2");
    }

    @Test
    void theKeyThatWillFinishLastNeverWaitsForItsTurn() {
        add(scheduler, ORDERS, 0, "abcaaaaaaaaa");
        add(scheduler, OTHER, 0, "xyz");
        assertThat(List.of(poll(0, 0), finishAndPoll(0), finishAndPoll(0), poll(1, 0)))
                .containsExactly("0@0", "0@3", "0@4", "1@0");
    }

    @Test
    void aWorkerThatAwaitsAnAcknowledgmentTakesLowerOffsetsOnlyAfterAWhile() {
        add(scheduler, ORDERS, 0, "aab");
        assertThat(List.of(poll(0, 0), poll(1, 0), poll(1, 0))).containsExactly("0@0", "0@2", "nothing");
        scheduler.settle(scheduler.workers.get(0), 0);
        assertThat(List.of(poll(1, 1), poll(1, SECOND))).containsExactly("nothing", "0@1");
    }

    @Test
    void anAcknowledgmentOfALowerOffsetDoesNotFinishAHigherOne() {
        PartitionQueue<String, String> partition = add(scheduler, ORDERS, 0, "aab");
        assertThat(List.of(poll(0, 0), poll(1, 0), poll(1, 0))).containsExactly("0@0", "0@2", "nothing");
        scheduler.workers.get(0).handOut.acknowledge(1);
        scheduler.settle(scheduler.workers.get(0), 0);
        assertThat(poll(1, SECOND)).isEqualTo("0@1");
        finishAndPoll(1);
        assertThat(partition.offsets.firstUnfinished()).isEqualTo(2);
    }

    @Test
    void seeksToRecordsThatWereHandedOutNeverPassOverOneThatWasNotHandled() {
        String keys = "abaacadaaeafgaahaiaj";
        for (int seed = 0; seed < 500; seed++) {
            Random random = new Random(seed);
            scheduler = with(3, RecordBuffer.Bounds.DEFAULT);
            PartitionQueue<String, String> partition = add(scheduler, ORDERS, 0, keys);
            TreeSet<Long> handled = new TreeSet<>();
            int position = keys.length();
            for (int step = 0; step < 400; step++) {
                int choice = random.nextInt(10);
                Worker<String, String> worker = scheduler.workers.get(random.nextInt(3));
                if (choice < 2 && step < 40 && !handled.isEmpty()) {
                    Seeks.Origin origin = choice == 0 ? Seeks.Origin.CALL : Seeks.Origin.OUTSIDE;
                    position = (int) scheduler.seeks.apply(partition, origin, random.nextLong(handled.last() + 1));
                } else if (choice < 4 && position < keys.length()) {
                    int end = Math.min(keys.length(), position + 5);
                    add(scheduler, ORDERS, position, keys.substring(position, end));
                    position = end;
                } else if (worker.handOut != null) {
                    handled.add(worker.handOut.position() - 1);
                    worker.handOut.acknowledge(worker.handOut.position());
                    scheduler.settle(worker, 0);
                } else {
                    scheduler.handOut(worker, 0);
                }
            }
            assertThat(handled).as("seed %d", seed).hasSize(keys.length());
        }
    }

    @Test
    void nothingIsHandedOutOnceOthersMayOwnThePartitions() {
        add(scheduler, ORDERS, 0, "ab");
        scheduler.runUntil(SECOND);
        assertThat(List.of(poll(0, SECOND), poll(1, SECOND + 1))).containsExactly("0@0", "nothing");
    }

    @ParameterizedTest
    @CsvSource({"8,1000", "1000,80"})
    void aPartitionStopsFetchingAtItsShareOfRecordsOrBytesAndNoOtherDoes(int records, long bytes) {
        scheduler = with(2, new RecordBuffer.Bounds(records, bytes));
        PartitionQueue<String, String> stuck = add(scheduler, ORDERS, 0, "aaaa");
        PartitionQueue<String, String> other = add(scheduler, OTHER, 0, "xyz");
        assertThat(List.of(stuck, other)).map(scheduler.buffer::mayFetch).containsExactly(false, true);
        poll(0, 0);
        finishAndPoll(0);
        assertThat(scheduler.buffer.mayFetch(stuck)).isTrue();
    }

    @Test
    void overTheBoundForAllOnlyIdleWorkersAreFetchedFor() {
        scheduler = with(2, new RecordBuffer.Bounds(8, 1000));
        add(scheduler, ORDERS, 0, "aaaaaaaaaa");
        PartitionQueue<String, String> other = add(scheduler, OTHER, 0, "x");
        assertThat(scheduler.buffer.mayFetch(other)).isFalse();
        poll(0, 0);
        poll(1, 0);
        assertThat(scheduler.buffer.mayFetch(other)).isTrue();
    }

    @Test
    void recordsAreHeldBackBeforeTheMetadataOverflows() {
        PartitionQueue<String, String> partition = add(scheduler, ORDERS, 0, "a");
        poll(0, 0);
        long next = 1;
        for (; scheduler.buffer.mayFetch(partition); next += 100) {
            add(scheduler, ORDERS, next, "b".repeat(99) + "a");
            for (String got = poll(1, 0); !got.equals("nothing"); ) {
                got = finishAndPoll(1);
            }
        }

        OffsetAndMetadata commit = partition.offsets.toCommit(UnfinishedOffsets.MAX_BITS);
        assertThat(commit.metadata()).hasSizeBetween(3500, 4096);
        UnfinishedOffsets heir = new UnfinishedOffsets(ORDERS);
        heir.inherit(commit);
        long skipped = LongStream.range(0, next)
                .filter(offset -> heir.skipIfFinishedEarlier(Fixtures.record(ORDERS, offset, "")))
                .count();
        assertThat(skipped)
                .isEqualTo(scheduler.snapshot(worker -> null).totals().finished());
    }

    @ParameterizedTest
    @CsvSource({"5,5,5", "7,5,7"})
    void repeatedSeeksBackDoNotPassOverAnEarlierRecordThatFails(long first, long second, long third) {
        PartitionQueue<String, String> partition = add(scheduler, ORDERS, 0, "abcdefghij");
        poll(0, 0);
        for (String got = poll(1, 0); !got.equals("nothing"); ) {
            got = finishAndPoll(1);
        }
        LongStream.of(first, second, third).forEach(it -> scheduler.seeks.apply(partition, Seeks.Origin.OUTSIDE, it));
        scheduler.workers.get(0).handOut.seek(0);

        assertThat(poll(0, 0)).isEqualTo("0@0");
    }

    @Test
    void aCallThatSeeksForwardDuringAReplayDoesNotGetItsOwnRecordAgain() {
        PartitionQueue<String, String> partition = add(scheduler, ORDERS, 0, "abcdefghij");
        poll(0, 0);
        for (String got = poll(1, 0); !got.equals("nothing"); ) {
            got = finishAndPoll(1);
        }
        scheduler.seeks.apply(partition, Seeks.Origin.OUTSIDE, 0);
        finishAndPoll(0);
        add(scheduler, ORDERS, 0, "abcdefghij");
        assertThat(poll(0, 0)).isEqualTo("0@0");

        assertThat(scheduler.seeks.apply(partition, Seeks.Origin.CALL, 8)).isPositive();
    }

    @Test
    void theViewNamesTheCallsAndTheHottestKeysShare() {
        add(scheduler, ORDERS, 10, "abacadae");
        poll(0, 5);
        poll(1, 7);
        scheduler.workers.get(1).handOut.acknowledge(12);
        poll(1, 9);

        WorkersView.Snapshot view = scheduler.snapshot(worker -> Thread.currentThread());
        assertThat(view.calls()).extracting(WorkersView.Call::offset).containsExactly(10L, 13L);
        assertThat(view.partitions())
                .containsExactly(new WorkersView.Partition(
                        ORDERS, 7, 5, 70, 10, -1, 1, WorkersView.Bound.NONE, false, false, true, 4, 0.5));
        assertThat(List.of(view.totals().finished(), view.totals().workNanos())).containsExactly(1L, 2L);
    }

    @Test
    void handOutsGrowWhileRecordsAreQuickAndAreSingleOnceTheyAreSlow() {
        HandOutSizer sizer = new HandOutSizer.ForRecords();
        for (int i = 0; i < 20; i++) {
            sizer.completed(sizer.size(), sizer.size() * 10_000L);
        }
        assertThat(sizer.size()).isEqualTo(64);
        sizer.completed(3, 60_000_000);
        assertThat(sizer.size()).isOne();
    }
}
