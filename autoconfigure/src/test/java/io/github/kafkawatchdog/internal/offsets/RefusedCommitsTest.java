package io.github.kafkawatchdog.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The calls that a container and its error handler make while a cooperative join refuses their commits. */
class RefusedCommitsTest {

    private static final TopicPartition PARTITION = FakeClient.PARTITIONS.get(0);
    private static final TopicPartition OTHER = FakeClient.PARTITIONS.get(1);

    @AutoClose
    private final Rig rig = new Rig();

    private final FakeClient client = rig.client;
    private final Consumer<String, String> consumer = rig.consumer;

    @Test
    void olderCommitsDoNotUndoOneThatHasLanded() {
        start(false);
        long first = handleABatch();
        refuse(first);
        long second = handleABatch();
        long third = handleABatch();
        refuse(third);
        revokeAnother();

        commit(first);
        commit(second);

        assertThat(client.committed).containsEntry(PARTITION, third);
    }

    @Test
    void aRefusedCommitThatHasLandedIsNotSentAgain() {
        start(false);
        refuse(handleABatch());
        revokeAnother();
        assertThat(client.committed.remove(PARTITION)).isPositive();

        consumer.close();

        assertThat(client.committed).isEmpty();
    }

    @Test
    void aSeekBackStandsThoughTheOldCommitIsRetried() {
        start(false);
        handleABatch();
        handleABatch();
        long before = handleABatch();
        refuse(before);
        consumer.seek(PARTITION, 0);
        long replayed = handleABatch();
        assertThat(replayed).isLessThan(before);
        refuse(before);
        refuse(replayed);

        consumer.close();

        assertThat(client.committed).containsEntry(PARTITION, replayed);
    }

    @Test
    void nothingIsKeptUnderAutoCommit() {
        start(true);
        refuse(handleABatch());

        revokeAnother();

        assertThat(client.committed).isEmpty();
    }

    @Test
    void nothingIsKeptForAPartitionThatHasGone() {
        start(false);
        long end = handleABatch();
        client.takeAway(PARTITION, false);
        refuse(end);
        client.committed.put(PARTITION, 50L);
        client.assign(PARTITION);

        consumer.close();

        assertThat(client.committed).containsEntry(PARTITION, 50L);
    }

    /** The container retries between a poll and the listener, and in a revocation while the listener is failing. */
    @ParameterizedTest(name = "read: {0}")
    @ValueSource(booleans = {false, true})
    void aRetryDoesNotCoverRecordsThatWereHandedBackAndAreOutAgain(boolean read) {
        start(false);
        Map<TopicPartition, OffsetAndMetadata> endOfCopy = handBackAllButTheFirst();
        refuse(endOfCopy);
        ConsumerRecords<String, String> again = consumer.poll(Duration.ofMinutes(1));
        assertThat(read ? again.records(PARTITION).size() : again.count()).isPositive();

        consumer.commitSync(endOfCopy);

        assertThat(client.committed).containsEntry(PARTITION, 1L);
    }

    @ParameterizedTest(name = "lost: {0}")
    @ValueSource(booleans = {false, true})
    void aCommitAfterThePartitionHasGoneDoesNotCoverHandedBackRecords(boolean lost) {
        start(false);
        Map<TopicPartition, OffsetAndMetadata> endOfCopy = handBackAllButTheFirst();
        client.takeAway(PARTITION, lost);

        consumer.commitSync(endOfCopy);

        assertThat(client.committed).isEmpty();
    }

    /** Returns what a container that has copied the batch commits. */
    private Map<TopicPartition, OffsetAndMetadata> handBackAllButTheFirst() {
        // Nothing is handed back of a first batch.
        handleABatch();
        List<ConsumerRecord<String, String>> copy = List.of();
        while (copy.size() < 2) {
            consumer.seek(PARTITION, 0);
            copy = List.copyOf(consumer.poll(Duration.ZERO).records(PARTITION));
        }
        Budget.within(copy)
                .forEach(record -> rig.clock.addAndGet(Duration.ofMinutes(3).toNanos()));
        return Map.of(PARTITION, new OffsetAndMetadata(copy.get(copy.size() - 1).offset() + 1));
    }

    private void start(boolean autoCommit) {
        rig.bind(true, Map.of("group.id", "parked", "enable.auto.commit", autoCommit, "auto.offset.reset", "earliest"));
        client.assign(PARTITION);
    }

    private long handleABatch() {
        List<ConsumerRecord<String, String>> records =
                consumer.poll(Duration.ZERO).records(PARTITION);
        return records.get(records.size() - 1).offset() + 1;
    }

    private void commit(long offset) {
        consumer.commitSync(Map.of(PARTITION, new OffsetAndMetadata(offset)));
    }

    private void refuse(long offset) {
        refuse(Map.of(PARTITION, new OffsetAndMetadata(offset)));
    }

    private void refuse(Map<TopicPartition, OffsetAndMetadata> offsets) {
        client.joining = true;
        assertThatExceptionOfType(RebalanceInProgressException.class).isThrownBy(() -> consumer.commitSync(offsets));
        client.joining = false;
    }

    private void revokeAnother() {
        client.assign(OTHER);
        client.takeAway(OTHER, false);
    }
}
