package io.github.kafkawatchdog.internal.workers.schedule;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.settings.Order;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SchedulerTest {

    private static final TopicPartition ORDERS = Fixtures.ORDERS;
    private static final TopicPartition OTHER = new TopicPartition("orders", 1);
    private static final long SECOND = 1_000_000_000;

    private Scheduler<String, String> scheduler = scheduler(8, WorkerPlan.Acks.AUTOMATIC);
    private long now;

    private static Scheduler<String, String> scheduler(int workers, WorkerPlan.Acks acks) {
        return Fixtures.scheduler(Fixtures.plan(workers, Order.KEY, WorkerPlan.Delivery.SINGLE, acks), () -> 1);
    }

    /** A new worker, with whatever goes next. */
    private Worker<String, String> take() {
        Worker<String, String> worker = Fixtures.addWorker(scheduler);
        scheduler.handOuts.handOut(worker, now);
        return worker;
    }

    private static String recordOf(Worker<String, String> worker) {
        return worker.handOut == null
                ? "none"
                : worker.handOut.partition().partition() + "@" + worker.handOut.offsetAt(0);
    }

    private void finish(Worker<String, String> worker, Outcome.Result result) {
        worker.handOut.outcome.doneBefore = worker.handOut.claimed();
        worker.handOut.outcome.result = result;
        scheduler.settle(worker, now);
    }

    private void fail(Worker<String, String> worker) {
        scheduler.failures.failed(worker, worker.handOut, Failures.Kind.FATAL, "failure", now);
    }

    private static List<Long> covered(PartitionQueue<String, String> partition, long end) {
        return Fixtures.covered(partition.id, partition.offsets.toCommit(UnfinishedOffsets.MAX_BITS), end);
    }

    @Test
    void partitionsTakeTurnsAndEachGivesItsOldestFreeRecord() {
        Fixtures.add(scheduler, ORDERS, 0, "aab");
        Fixtures.add(scheduler, OTHER, 0, "ab");

        assertThat(Stream.generate(this::take).limit(5).map(SchedulerTest::recordOf))
                .containsExactly("0@0", "1@0", "0@2", "1@1", "none");
    }

    @Test
    void theKeyThatWillFinishLastNeverWaitsForItsTurn() {
        Fixtures.add(scheduler, ORDERS, 0, "abcdaaaa");

        finish(take(), Outcome.Result.HANDLED);

        assertThat(recordOf(take())).isEqualTo("0@4");
    }

    @Test
    void aRecordInItsErrorHandlerHoldsItsKeyAndNoCall() {
        scheduler = scheduler(2, WorkerPlan.Acks.AUTOMATIC);
        Fixtures.add(scheduler, ORDERS, 0, "abac");
        Worker<String, String> failing = take();
        take();
        assertThat(recordOf(take())).isEqualTo("none");

        fail(failing);

        assertThat(recordOf(take())).isEqualTo("0@3");
    }

    @Test
    void afterAChangeToPartitionOrderTheOldestRecordGoesOnceAllCallsHaveEnded() {
        Fixtures.add(scheduler, ORDERS, 0, "aabc");
        Worker<String, String> first = take();
        Worker<String, String> second = take();

        scheduler.orderByPartition();
        finish(first, Outcome.Result.HANDLED);
        assertThat(recordOf(take())).isEqualTo("none");
        finish(second, Outcome.Result.HANDLED);

        assertThat(List.of(recordOf(take()), recordOf(take()))).containsExactly("0@1", "none");
    }

    /** Two calls return unacknowledged while their partition is paused, which is then resumed. */
    private List<HandOut<String, String>> twoJobs() {
        scheduler = scheduler(8, WorkerPlan.Acks.CUMULATIVE);
        PartitionQueue<String, String> partition = Fixtures.add(scheduler, ORDERS, 0, "abb");
        List<HandOut<String, String>> jobs = List.of(take().handOut, take().handOut);
        partition.paused = true;
        scheduler.workers.forEach(worker -> finish(worker, Outcome.Result.UNACKNOWLEDGED));
        scheduler.tick(now += 600 * SECOND);
        partition.paused = false;
        scheduler.tick(now);
        return jobs;
    }

    @Test
    void aListenerThatWasCollectingRecordsWhenItWasPausedGetsMoreASecondAfterTheResume() {
        HandOut<String, String> first = twoJobs().get(0);
        Fixtures.add(scheduler, OTHER, 0, "a");
        // An ack from another of its calls is no job's.
        take();
        scheduler.acknowledgments.acknowledge(scheduler.workers.get(0), first, 1, false, now);
        assertThat(recordOf(take())).isEqualTo("none");

        scheduler.tick(now += SECOND);

        assertThat(recordOf(take())).isEqualTo("0@2");
    }

    @Test
    void aJobThatIsNeverAcknowledgedHoldsItsPartitionForAnInterval() {
        HandOut<String, String> first = twoJobs().get(0);
        scheduler.acknowledgments.acknowledge(scheduler.workers.get(0), first, 1, false, now);
        scheduler.tick(now += 299 * SECOND);
        assertThat(recordOf(take())).isEqualTo("none");

        scheduler.tick(now += SECOND);

        assertThat(recordOf(take())).isEqualTo("0@2");
    }

    @Test
    void aJobHoldsItsKeyEvenIfALateResumeUndidItsPause() {
        List<HandOut<String, String>> jobs = twoJobs();
        Fixtures.add(scheduler, ORDERS, 3, "b");
        scheduler.acknowledgments.acknowledge(scheduler.workers.get(0), jobs.get(0), 1, false, now);
        scheduler.acknowledgments.acknowledge(scheduler.workers.get(1), jobs.get(1), 1, false, now);

        finish(take(), Outcome.Result.UNACKNOWLEDGED);

        assertThat(recordOf(take())).isEqualTo("none");
    }

    @Test
    void anotherPartitionsJobsDoNotProlongTheWaitForOneThatIsNeverAcknowledged() {
        twoJobs();
        for (int minute = 0; minute < 6; minute++) {
            PartitionQueue<String, String> other = Fixtures.add(scheduler, OTHER, minute, "a");
            Worker<String, String> worker = take();
            HandOut<String, String> job = worker.handOut;
            scheduler.buffer.partitions().forEach(partition -> partition.paused = true);
            finish(worker, Outcome.Result.UNACKNOWLEDGED);
            scheduler.acknowledgments.acknowledge(worker, job, 1, false, now);
            scheduler.tick(now += 50 * SECOND);
            scheduler.buffer.partitions().forEach(partition -> partition.paused = false);
            assertThat(other.unfinished()).isZero();
        }

        assertThat(recordOf(take())).isEqualTo("0@2");
    }

    @Test
    void seeksBackGoToTheLowestAndWaitForTheCallsInFlight() {
        PartitionQueue<String, String> partition = Fixtures.add(scheduler, ORDERS, 0, "abcd");
        List<Worker<String, String>> workers =
                Stream.generate(this::take).limit(4).toList();

        scheduler.seeks.request(partition, 1);
        scheduler.seeks.request(partition, 3);
        scheduler.seeks.makeRequested();
        assertThat(partition.clientSeek).isEqualTo(PartitionQueue.NOWHERE);
        workers.forEach(worker -> finish(worker, Outcome.Result.HANDLED));
        scheduler.seeks.request(partition, 2);
        scheduler.seeks.makeRequested();

        assertThat(partition.clientSeek).isEqualTo(1);
        assertThat(covered(partition, 4)).containsExactly(0L);
    }

    @Test
    void aSeekForwardPassesOverNoRecordThatIsFailingOrWaitsBehindOne() {
        PartitionQueue<String, String> partition = Fixtures.add(scheduler, ORDERS, 0, "aabcd");
        Worker<String, String> failing = take();
        Worker<String, String> seeking = take();
        fail(failing);

        seeking.handOut.outcome.seek(ORDERS, 10);
        finish(seeking, Outcome.Result.HANDLED);

        assertThat(partition.clientSeek).isEqualTo(10);
        assertThat(covered(partition, 5)).containsExactly(2L, 3L, 4L);
    }

    @Test
    void aCallsSeekForwardDoesNotUndoAnothersSeekBack() {
        PartitionQueue<String, String> partition = Fixtures.add(scheduler, ORDERS, 0, "abcd");
        Worker<String, String> forward = take();
        finish(take(), Outcome.Result.HANDLED);
        finish(take(), Outcome.Result.HANDLED);
        Worker<String, String> back = take();

        back.handOut.outcome.seek(ORDERS, 1);
        finish(back, Outcome.Result.HANDLED);
        forward.handOut.outcome.seek(ORDERS, 4);
        finish(forward, Outcome.Result.HANDLED);

        assertThat(partition.clientSeek).isEqualTo(1);
    }

    @Test
    void anAcknowledgmentCoversItsOwnWorkersRecordsAndAFilteredRecordCoversNone() {
        scheduler = scheduler(8, WorkerPlan.Acks.CUMULATIVE);
        PartitionQueue<String, String> partition = Fixtures.add(scheduler, ORDERS, 0, "abcd");
        Worker<String, String> worker = take();
        finish(take(), Outcome.Result.UNACKNOWLEDGED);
        finish(worker, Outcome.Result.UNACKNOWLEDGED);
        scheduler.handOuts.handOut(worker, now);
        finish(worker, Outcome.Result.PASSED_OVER);
        assertThat(covered(partition, 4)).containsExactly(2L);

        scheduler.handOuts.handOut(worker, now);
        scheduler.acknowledgments.acknowledge(worker, worker.handOut, 1, false, now);
        finish(worker, Outcome.Result.UNACKNOWLEDGED);

        assertThat(covered(partition, 4)).containsExactly(0L, 2L, 3L);
    }

    @Test
    void aListenerThatAcknowledgesSeldomIsNotStoppedAndTakesBoundedMemory() {
        scheduler = scheduler(8, WorkerPlan.Acks.CUMULATIVE);
        Worker<String, String> worker = Fixtures.addWorker(scheduler);
        int records = 3 * Acknowledgments.MOST;
        now = 10 * SECOND;
        PartitionQueue<String, String> partition = null;
        HandOut<String, String> forgotten = null;
        HandOut<String, String> last = null;
        for (int offset = 0; offset < records; offset++) {
            partition = Fixtures.add(scheduler, ORDERS, offset, Character.toString('a' + offset % 7));
            assertThat(scheduler.handOuts.handOut(worker, now)).isTrue();
            forgotten = offset == 2 * Acknowledgments.MOST ? worker.handOut : forgotten;
            last = worker.handOut;
            finish(worker, Outcome.Result.UNACKNOWLEDGED);
        }
        assertThat(partition.unfinished()).isLessThanOrEqualTo(Acknowledgments.MOST + 1);

        scheduler.acknowledgments.acknowledge(worker, forgotten, 1, false, now);
        assertThat(covered(partition, records)).allMatch(offset -> offset <= 2 * Acknowledgments.MOST);
        scheduler.acknowledgments.acknowledge(worker, last, 1, false, now);
        assertThat(covered(partition, records)).hasSize(records);
    }

    @Test
    void nothingIsHandedOutOnceOthersMayOwnThePartitions() {
        Fixtures.add(scheduler, ORDERS, 0, "ab");
        scheduler.ownUntil(SECOND);
        assertThat(recordOf(take())).isEqualTo("0@0");

        now = SECOND + 1;

        assertThat(recordOf(take())).isEqualTo("none");
    }

    @ParameterizedTest
    @CsvSource({"1,50000", "24,50000", "500,1500", "500,50000"})
    void theBufferStaysWithinItsBoundWhateverAPollReturnsAndIdleWorkersAreStillFed(int partitions, int bytes) {
        scheduler = scheduler(32, WorkerPlan.Acks.AUTOMATIC);
        IntStream.range(0, partitions).forEach(index -> scheduler.buffer.assign(new TopicPartition("orders", index)));

        for (int round = 0; round < 30; round++) {
            for (PartitionQueue<String, String> partition : scheduler.buffer.partitions()) {
                partition.clientSeek = PartitionQueue.NOWHERE;
                if (scheduler.memory.mayFetch(partition, scheduler.handOuts.areIdle(now))) {
                    long from = Math.max(0, partition.position);
                    scheduler.add(
                            partition,
                            LongStream.range(from, from + 500)
                                    .mapToObj(offset -> Fixtures.task(scheduler, partition.id, offset, "stuck", bytes))
                                    .toList());
                    assertThat(partition.position).isEqualTo(partition.records);
                    take();
                }
            }
        }

        assertThat(scheduler.buffer.bytes).isLessThanOrEqualTo(MemoryBounds.MOST + 32L * bytes);
        assertThat(scheduler.limit.running()).isEqualTo(Math.min(partitions, 32));
    }

    @Test
    void recordsWaitUnlistedBeforeTheMetadataOverflows() {
        Fixtures.add(scheduler, ORDERS, 0, "a");
        PartitionQueue<String, String> partition = Fixtures.add(scheduler, ORDERS, 1, "a".repeat(12_000));

        assertThat(partition.offsets.size()).isEqualTo(UnfinishedOffsets.MAX_BITS / 2 + 1);
        assertThat(Snapshots.of(scheduler, now).partitions().get(0).bound()).isEqualTo(WorkersView.Bound.METADATA);
    }

    @Test
    void onlyAFailingRecordCanBeGivenUpAndItThenNeedsNoEvidenceOrDelay() {
        Fixtures.add(scheduler, ORDERS, 0, "abc");
        Worker<String, String> failing = take();
        take();
        fail(failing);
        failing.handOut.outcome.delayNanos = 60 * SECOND;
        scheduler.settle(failing, now);

        assertThat(LongStream.range(0, 4).filter(offset -> scheduler.failures.giveUp(ORDERS, offset)))
                .containsExactly(0L);
        assertThat(take().handOut.givesUp()).isTrue();
    }

    @Test
    void theViewNamesTheCallsTheFailingRecordsAndTheHottestKeysShare() {
        Fixtures.add(scheduler, ORDERS, 0, "aaab");
        fail(take());
        take();

        WorkersView.Snapshot view = Snapshots.of(scheduler, now);

        assertThat(view.calls()).extracting(WorkersView.Call::offset).containsExactly(3L);
        assertThat(view.failing()).containsExactly(new WorkersView.Failing(ORDERS, 0, 1, 1, 0));
        assertThat(view.totals().uncommitted()).isEqualTo(2);
        assertThat(view.partitions().get(0).hottestKeyShare()).isEqualTo(0.75);
    }

    @Test
    void handOutsGrowWhileRecordsAreQuickAndAreSingleOnceTheyAreSlow() {
        HandOutSizer sizer = new HandOutSizer.ForRecords();
        IntStream.range(0, 5).forEach(round -> sizer.completed(sizer.size(), 1000));
        assertThat(sizer.size()).isEqualTo(32);

        sizer.completed(2, SECOND);

        assertThat(sizer.size()).isOne();
    }
}
