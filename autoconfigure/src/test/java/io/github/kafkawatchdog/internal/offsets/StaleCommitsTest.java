package io.github.kafkawatchdog.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A container commits a batch whose partition has gone since, as it does after a retry. */
class StaleCommitsTest {

    private static final TopicPartition PARTITION = FakeClient.PARTITIONS.get(0);

    @AutoClose
    private final Rig rig = new Rig();

    private final FakeClient client = rig.client;
    private final Consumer<String, String> consumer = rig.consumer;
    private long endOfBatch;

    @BeforeEach
    void takeABatch() {
        ConsumerMonitor watch = rig.bind(
                true, Map.of("group.id", "stale", "enable.auto.commit", false, "auto.offset.reset", "earliest"));
        assertThat(watch.plan().dispatch()).isEqualTo(Dispatch.SLICED);
        client.duringNextPoll.add(() -> client.assign(PARTITION));
        for (ConsumerRecord<String, String> record : consumer.poll(Duration.ZERO)) {
            endOfBatch = record.offset() + 1;
        }
    }

    @Test
    void isLeftOutAfterALoss() {
        commitAfter(() -> client.takeAway(PARTITION, true));

        assertThat(client.committed).isEmpty();
    }

    /** Under {@code group.protocol=consumer}, a revocation can be waiting for the very call that costs the membership. */
    @Test
    void isLeftOutAfterARevocationThatALossFollows() {
        commitAfter(() -> {
            client.takeAway(PARTITION, false);
            client.positions.put(PARTITION, endOfBatch);
            client.takeAway(PARTITION, true);
        });

        assertThat(client.committed).isEmpty();
    }

    @Test
    void goesThroughAfterARevocationAlone() {
        commitAfter(() -> client.takeAway(PARTITION, false));

        assertThat(client.committed).containsEntry(PARTITION, endOfBatch);
    }

    /** The first poll after the commit finds the partition back. */
    @ParameterizedTest(name = "the group is at {0}: {1}")
    @CsvSource({"0, true", "50, false"})
    void landsOnceThePartitionIsBackUnlessAnotherMemberHasPassedIt(long groups, boolean lands) {
        commitAfter(() -> client.takeAway(PARTITION, true));
        client.committed.put(PARTITION, groups);
        client.duringNextPoll.add(() -> client.assign(PARTITION));

        long next = consumer.poll(Duration.ZERO).iterator().next().offset();
        assertThat(client.committed).containsEntry(PARTITION, lands ? endOfBatch : groups);
        assertThat(next).isEqualTo(FakeClient.recordAt(lands ? endOfBatch : groups));
    }

    @Test
    void doesNotUndoAResetOfTheGroupsOffset() {
        consumer.commitSync(Map.of(PARTITION, new OffsetAndMetadata(endOfBatch)));
        consumer.poll(Duration.ZERO).forEach(record -> endOfBatch = record.offset() + 1);
        commitAfter(() -> client.takeAway(PARTITION, true));
        client.committed.put(PARTITION, 0L);
        client.duringNextPoll.add(() -> client.assign(PARTITION));

        assertThat(consumer.poll(Duration.ZERO).iterator().next().offset()).isZero();
        assertThat(client.committed).containsEntry(PARTITION, 0L);
    }

    private void commitAfter(Runnable rebalance) {
        client.duringNextPoll.add(rebalance);
        consumer.poll(Duration.ZERO);
        consumer.commitSync(Map.of(PARTITION, new OffsetAndMetadata(endOfBatch)));
    }
}
