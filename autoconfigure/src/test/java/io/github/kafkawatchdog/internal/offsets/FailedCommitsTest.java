package io.github.kafkawatchdog.internal.offsets;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.CommitFailedException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RebalanceInProgressException;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A commit whose failure can roll the work back must never land afterwards. */
class FailedCommitsTest {

    private static final TopicPartition PARTITION = FakeClient.PARTITIONS.get(0);

    @AutoClose
    private final Rig rig = new Rig();

    private final FakeClient client = rig.client;
    private final Consumer<String, String> consumer = rig.consumer;

    @BeforeEach
    void start() {
        rig.bind(true, Map.of("group.id", "failed", "enable.auto.commit", false, "auto.offset.reset", "earliest"));
        client.assign(PARTITION);
    }

    @ParameterizedTest
    @CsvSource({
        "CONTAINER, true, true",
        "BATCH_CONTAINER, false, true",
        "CONTAINER_DURING_WORK, true, false",
        "APPLICATION, true, false"
    })
    void afterAnEvictionOnlyACommitThatRollsNothingBackLandsLater(
            CommitCaller caller, boolean thrown, boolean landsLater) {
        rig.commitCaller = caller;
        Map<TopicPartition, OffsetAndMetadata> ends = Loops.ends(consumer.poll(Duration.ZERO));
        client.nextCommitFails = new CommitFailedException();
        assertThat(catchThrowable(() -> consumer.commitSync(ends)) != null).isEqualTo(thrown);

        client.takeAway(PARTITION, true);
        client.assign(PARTITION);
        assertThat(client.committed.containsKey(PARTITION)).isEqualTo(landsLater);
    }

    @ParameterizedTest
    @CsvSource({"CONTAINER, true", "CONTAINER_DURING_WORK, true", "APPLICATION, false"})
    void afterAJoinOnlyTheContainersCommitLandsLater(CommitCaller caller, boolean landsLater) {
        rig.commitCaller = caller;
        Map<TopicPartition, OffsetAndMetadata> ends = Loops.ends(consumer.poll(Duration.ZERO));
        client.nextCommitFails = new RebalanceInProgressException();
        assertThatThrownBy(() -> consumer.commitSync(ends)).isInstanceOf(RebalanceInProgressException.class);

        client.assign(FakeClient.PARTITIONS.get(1));
        assertThat(client.committed.containsKey(PARTITION)).isEqualTo(landsLater);
    }

    @Test
    void thePartOfAFailedCommitThatWasLeftOutNeverLands() {
        rig.commitCaller = CommitCaller.APPLICATION;
        Map<TopicPartition, OffsetAndMetadata> ends = Loops.ends(consumer.poll(Duration.ZERO));
        client.takeAway(PARTITION, true);
        client.nextCommitFails = new RebalanceInProgressException();
        assertThatThrownBy(() -> consumer.commitSync(ends)).isInstanceOf(RebalanceInProgressException.class);

        client.assign(PARTITION);
        assertThat(client.committed).isEmpty();
    }

    @Test
    void aRefusalThatIsReportedAfterALaterCommitDoesNotMoveTheOffsetBack() {
        client.nextCommitFails = new RebalanceInProgressException();
        consumer.commitAsync(Loops.ends(consumer.poll(Duration.ZERO)), (offsets, failure) -> {});
        Runnable refusal = client.asyncAnswers.remove();
        Map<TopicPartition, OffsetAndMetadata> later = Loops.ends(consumer.poll(Duration.ZERO));
        consumer.commitAsync(later, (offsets, failure) -> {});
        refusal.run();
        client.asyncAnswers.remove().run();

        consumer.close();
        assertThat(client.committed)
                .containsEntry(PARTITION, later.get(PARTITION).offset());
    }
}
