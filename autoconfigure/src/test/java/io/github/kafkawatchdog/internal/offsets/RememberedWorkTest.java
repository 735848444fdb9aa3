package io.github.kafkawatchdog.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Workers have committed offset 2, and finished all below 70 except 2 and 40. The log ends at 90. */
class RememberedWorkTest {

    private static final TopicPartition PARTITION = FakeClient.P0;
    private static final long REMEMBERED = 66;
    private static final Map<String, Object> CONFIG =
            Map.of("group.id", "remembered", "enable.auto.commit", false, "auto.offset.reset", "earliest");

    @AutoClose
    private final Rig rig = new Rig();

    private final FakeClient client = rig.client;
    private final Consumer<String, String> consumer = rig.consumer;
    private final List<String> warnings = new ArrayList<>();
    private ConsumerView view;

    @BeforeEach
    void leaveMetadata() {
        client.fetchSize = 13;
        commit(new CommitMetadata(70, new long[] {2, 40}, 0, -1));
    }

    @ParameterizedTest(name = "batch: {0}")
    @ValueSource(booleans = {false, true})
    void finishedRecordsAreSkippedUntilACommitHasPassedThem(boolean batch) {
        start(batch, SettingsBlock.NONE);
        assertThat(view.remembered()).isEqualTo(REMEMBERED);

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset == 2 || offset == 40 || offset >= 70));

        assertThat(client.broker.metadata).containsEntry(PARTITION, "");
        assertThat(view.remembered()).isZero();
        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest(name = "with offsets: {0}")
    @ValueSource(booleans = {false, true})
    void aCommitListsWhatIsStillAheadAndPassesOnlyRecordsThatWereFetched(boolean withOffsets) {
        start(true, SettingsBlock.NONE);
        Map<TopicPartition, OffsetAndMetadata> ends = Loops.ends(consumer.poll(Duration.ZERO));

        if (withOffsets) {
            consumer.commitSync(ends);
        } else {
            consumer.commitSync();
        }

        assertThat(client.committed).containsEntry(PARTITION, client.positions.get(PARTITION));
        client.takeAway(PARTITION, false);
        assertThat(view.remembered()).isZero();
        client.assign(PARTITION);
        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset == 40 || offset >= 70));
    }

    @Test
    void theOffsetPassesFinishedRecordsAtTheEndOfTheLog() {
        commit(new CommitMetadata(FakeClient.END, new long[] {2}, 0, -1));
        start(false, SettingsBlock.NONE);

        assertThat(drain()).containsExactly(2L);
        assertThat(client.committed).containsEntry(PARTITION, FakeClient.END);
    }

    @Test
    void theOffsetStaysAtARecordThatIsNotAcknowledged() {
        start(true, SettingsBlock.NONE);

        for (int poll = 0; poll < 10; poll++) {
            consumer.poll(Duration.ZERO).iterator();
        }

        assertThat(client.committed).containsEntry(PARTITION, 2L);
    }

    @Test
    void aRetryIsNoReplay() {
        start(true, SettingsBlock.NONE);
        consumer.poll(Duration.ZERO).iterator();

        consumer.seek(PARTITION, 2);

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset == 2 || offset == 40 || offset >= 70));
    }

    @Test
    void aSeekToTheCommittedOffsetAtAssignmentIsNoReplay() {
        start(true, SettingsBlock.NONE);

        consumer.seek(PARTITION, 2);

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset == 2 || offset == 40 || offset >= 70));
    }

    @ParameterizedTest(name = "to {0}, after a poll: {1}")
    @CsvSource({"1, false", "0, false", "0, true", "5, true"})
    void anyOtherSeekReplays(long target, boolean polled) {
        start(true, SettingsBlock.NONE);
        if (polled) {
            consumer.poll(Duration.ZERO).iterator();
        }

        consumer.seek(PARTITION, target);

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset >= target));
    }

    @Test
    void aSeekToTheBeginningReplays() {
        start(true, SettingsBlock.NONE);

        consumer.seekToBeginning(List.of(PARTITION));

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> true));
    }

    @Test
    void aResetToAnEarlierPositionReplays() {
        start(true, SettingsBlock.NONE);
        client.positions.put(PARTITION, 0L);

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> true));
    }

    @Test
    void anOffsetThatAToolHasMovedReplays() {
        client.committed.put(PARTITION, 5L);
        start(true, SettingsBlock.NONE);

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset >= 5));
    }

    @Test
    void anObservedConsumerRepeatsThemAndSaysHowMany() {
        start(true, SettingsBlock.NONE.withObserve(true));

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset >= 2));
        assertThat(warnings).singleElement().asString().startsWith("Up to " + REMEMBERED + " records of orders-0");
    }

    @ParameterizedTest(name = "observe: {0}")
    @ValueSource(booleans = {false, true})
    void metadataWithoutFinishedRecordsChangesNothing(boolean observe) {
        commit(new CommitMetadata(2, new long[0], -1, -1));
        start(true, SettingsBlock.NONE.withObserve(observe));

        assertThat(view.remembered()).isZero();
        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset >= 2));
        assertThat(warnings).isEmpty();
    }

    @Test
    void theGroupIsAskedAgainIfItDidNotAnswerAtTheAssignment() {
        client.inCall = name -> {
            client.inCall = name.equals("committed") ? any -> {} : client.inCall;
            if (name.equals("committed")) {
                throw new org.apache.kafka.common.errors.TimeoutException();
            }
        };
        start(true, SettingsBlock.NONE);

        assertThat(drain()).isEqualTo(FakeClient.offsets(offset -> offset == 2 || offset == 40 || offset >= 70));
    }

    /** The workers' pump is such a caller. */
    @Test
    void anObservedCallersCommitsPassAsTheyAreAndAreNeverSentAgain() {
        start(true, SettingsBlock.NONE.withObserve(true));
        String text = new CommitMetadata(9, new long[] {5}, 0, -1).encode(PARTITION, 5);
        consumer.poll(Duration.ZERO);
        consumer.commitAsync(Map.of(PARTITION, new OffsetAndMetadata(5, text)), (offsets, failure) -> {});
        client.nextCommitFails = new RebalanceInProgressException();
        consumer.commitAsync(Map.of(PARTITION, new OffsetAndMetadata(9)), (offsets, failure) -> {});
        client.asyncAnswers.forEach(Runnable::run);
        assertThat(view.remembered()).isEqualTo(3);

        client.assign(FakeClient.P1);
        consumer.poll(Duration.ZERO);
        client.takeAway(PARTITION, false);
        consumer.close();

        assertThat(client.committed).containsExactly(Map.entry(PARTITION, 5L));
        assertThat(client.broker.metadata).containsEntry(PARTITION, text);
    }

    private void commit(CommitMetadata metadata) {
        client.committed.put(PARTITION, 2L);
        client.broker.metadata.put(PARTITION, metadata.encode(PARTITION, 2));
    }

    private void start(boolean batch, SettingsBlock settings) {
        view = rig.bind(Rig.owner(true, batch, () -> CommitCaller.CONTAINER), settings, CONFIG, warnings)
                .view();
        client.assign(PARTITION);
    }

    private List<Long> drain() {
        List<Long> delivered = new ArrayList<>();
        for (int poll = 0; poll < 20; poll++) {
            List<ConsumerRecord<String, String>> batch = new ArrayList<>();
            consumer.poll(Duration.ZERO).forEach(batch::add);
            batch.forEach(record -> delivered.add(record.offset()));
            while (!client.asyncAnswers.isEmpty()) {
                client.asyncAnswers.remove().run();
            }
            consumer.commitSync(Loops.ends(batch));
        }
        return delivered;
    }
}
