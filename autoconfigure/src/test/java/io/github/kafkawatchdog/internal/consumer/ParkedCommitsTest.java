package io.github.kafkawatchdog.internal.consumer;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Tuning;
import io.github.kafkawatchdog.internal.settings.Tunings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The calls that a container and its error handler make while a cooperative join refuses their commits. */
class ParkedCommitsTest {

    private static final TopicPartition PARTITION = FakeClient.PARTITIONS.get(0);
    private static final TopicPartition OTHER = FakeClient.PARTITIONS.get(1);

    private final AtomicLong clock = new AtomicLong();
    private final FakeClient client = new FakeClient(1, false, clock);
    private final Consumer<String, String> consumer = Seam.around(client.asConsumer(), Map::of);

    @AutoClose
    private final Roster roster = new Roster(new Tunings(Tuning.NONE, Map.of()), clock::get, Meters.NONE, event -> {});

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
    void oneThatHasLandedIsNotSentAgain() {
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
    void nothingIsParkedUnderAutoCommit() {
        start(true);
        refuse(handleABatch());

        revokeAnother();

        assertThat(client.committed).isEmpty();
    }

    /** The container commits the end of its copy of the batch, and retries that between a poll and the listener. */
    @Test
    void aRetryDoesNotCoverRecordsThatWereHandedBackAndAreOutAgain() {
        start(false);
        ConsumerRecords<String, String> batch = consumer.poll(Duration.ZERO);
        List<ConsumerRecord<String, String>> copy = List.copyOf(batch.records(PARTITION));
        assertThat(copy).hasSizeGreaterThan(1);
        Budget.within(copy)
                .forEach(record -> clock.addAndGet(Duration.ofMinutes(3).toNanos()));
        long endOfCopy = copy.get(copy.size() - 1).offset() + 1;
        refuse(endOfCopy);

        assertThat(consumer.poll(Duration.ofMinutes(1)).count()).isPositive();
        commit(endOfCopy);

        assertThat(client.committed).containsEntry(PARTITION, copy.get(1).offset());
    }

    private void start(boolean autoCommit) {
        consumer.subscribe(List.of("orders"), Bridge.NOBODY);
        roster.bind(
                Seam.behind(consumer.metrics()),
                ModelledConsumer.owner(true),
                ClientSettings.from(Map.of("group.id", "parked", "enable.auto.commit", autoCommit)));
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
        client.joining = true;
        assertThatExceptionOfType(RebalanceInProgressException.class).isThrownBy(() -> commit(offset));
        client.joining = false;
    }

    private void revokeAnother() {
        client.assign(OTHER);
        client.takeAway(OTHER, false);
    }
}
