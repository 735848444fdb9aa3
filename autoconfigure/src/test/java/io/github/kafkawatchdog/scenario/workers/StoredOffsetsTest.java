package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.util.Assert;

/** The next owner after workers that finished all of 40 records but 3 and 17. Its application has stored the offset 40. */
@SideBySide
class StoredOffsetsTest {

    private static final long STORED = 40;

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;
    final TopicPartition partition = scenario.topic().partition(0);
    final AtomicInteger assignments = new AtomicInteger();

    @BeforeEach
    void leaveTwoRecordsUnfinished() {
        work.send(40);
        Service first = retrying(8)
                .onRecord(record -> {
                    Assert.state(record.offset() != 3 && record.offset() != 17, "not yet");
                    scenario.handle(record, 0);
                })
                .start();
        scenario.awaitHandled(38);
        first.close();
    }

    private ServiceBuilder retrying(int workers) {
        return work.service(workers)
                .protocol(Protocol.COOPERATIVE)
                .container(container -> container.setCommonErrorHandler(work.recovering(100, Long.MAX_VALUE)));
    }

    private ServiceBuilder atEachAssignment(int workers, java.util.function.Consumer<Consumer<?, ?>> action) {
        ConsumerAwareRebalanceListener listener = new ConsumerAwareRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                if (consumer.assignment().contains(partition)) {
                    action.accept(consumer);
                    assignments.incrementAndGet();
                }
            }
        };
        return retrying(workers).containerProperties(properties -> properties.setConsumerRebalanceListener(listener));
    }

    /** A later record lets the commit pass any that was skipped. */
    private void finish() {
        work.send(1);
        work.finishCleanly();
    }

    @ParameterizedTest(name = "workers: {0}")
    @ValueSource(ints = {1, 8})
    void aSeekBackAndThenToTheStoredOffsetNeitherLosesNorRepeats(int workers) {
        atEachAssignment(workers, consumer -> {
                    consumer.seek(partition, 0);
                    consumer.seek(partition, STORED);
                })
                .onRecord(record -> scenario.handle(record, 0))
                .start();

        finish();
    }

    @ParameterizedTest(name = "workers: {0}")
    @ValueSource(ints = {1, 8})
    void aCommitOfTheStoredOffsetPassesNoUnfinishedRecord(int workers) {
        List<Long> committed = new CopyOnWriteArrayList<>();
        atEachAssignment(workers, consumer -> {
                    consumer.seekToBeginning(List.of(partition));
                    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(STORED)));
                    committed.add(work.committed(0));
                    consumer.seek(partition, STORED);
                })
                .onRecord(record -> scenario.handle(record, 0))
                .start();

        finish();
        assertThat(committed).first().isEqualTo(3L);
    }

    @ParameterizedTest(name = "workers: {0}")
    @ValueSource(ints = {1, 8})
    void aSeekToTheEndCanBeCommitted(int workers) {
        List.of(3, 17).forEach(offset -> scenario.ledger().excuse(work.id(0, offset)));
        atEachAssignment(workers, consumer -> {
                    consumer.seekToEnd(List.of(partition));
                    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(consumer.position(partition))));
                })
                .onRecord(record -> scenario.handle(record, 0))
                .start();

        Wait.until("the assignment", () -> assignments.get() > 0);

        assertThat(work.committed(0)).isEqualTo(40);
    }

    @ParameterizedTest(name = "workers: {0}")
    @ValueSource(ints = {1, 8})
    void theSameSeekAndCommitAtALaterRebalancePassesNoUnfinishedRecord(int workers) {
        AtomicInteger failures = new AtomicInteger();
        AtomicInteger failsThrough = new AtomicInteger(Integer.MAX_VALUE);
        Service service = atEachAssignment(workers, consumer -> {
                    consumer.seek(partition, STORED);
                    consumer.commitSync();
                    consumer.commitSync(Map.of(partition, new OffsetAndMetadata(STORED)));
                })
                .consumer("max.poll.records", 5)
                .onRecord(record -> {
                    if (assignments.get() <= failsThrough.get()) {
                        throw new IllegalStateException("failure " + failures.incrementAndGet());
                    }
                    scenario.handle(record, 0);
                })
                .start();
        Wait.until("record 3 to fail", () -> failures.get() > 0);

        failsThrough.set(assignments.get());
        service.container().enforceRebalance();
        Wait.until("the next assignment", () -> assignments.get() > failsThrough.get());

        finish();
    }
}
