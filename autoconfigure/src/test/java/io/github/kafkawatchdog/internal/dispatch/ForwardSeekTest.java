package io.github.kafkawatchdog.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.settings.CommitCaller;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** One poll has the 22 records below offset 30, and the log goes on to 90. Stock hands out all 22, whatever is sought. */
class ForwardSeekTest {

    private static final TopicPartition PARTITION = FakeClient.P0;

    private Rig rig;
    private Consumer<String, String> consumer;

    @AfterEach
    void close() {
        rig.close();
    }

    @ParameterizedTest(name = "batch: {0}, auto-commit: {1}, to {2}")
    @CsvSource({"false,false,70", "true,false,70", "false,true,70", "true,true,70", "false,false,12", "true,true,26"})
    void theRestOfThePollIsDeliveredOnceAndThenTheSeekActs(boolean batch, boolean autoCommit, long target) {
        start(true, batch, autoCommit);

        List<Long> delivered = drain(() -> {
            consumer.seek(PARTITION, target);
            assertThat(consumer.position(PARTITION)).isEqualTo(target);
        });

        assertThat(delivered).isEqualTo(FakeClient.offsets(offset -> offset < 30 || offset >= target));
    }

    @ParameterizedTest(name = "auto-commit: {0}")
    @ValueSource(booleans = {false, true})
    void aSeekToTheEndWaitsForTheRestOfThePoll(boolean autoCommit) {
        start(true, false, autoCommit);

        assertThat(drain(() -> consumer.seekToEnd(List.of(PARTITION))))
                .isEqualTo(FakeClient.offsets(offset -> offset < 30));
        assertThat(consumer.position(PARTITION)).isEqualTo(FakeClient.END);
    }

    @Test
    void aListenerThatMeasuresItsLagAndSeeksBackMissesNothing() {
        start(true, false, false);

        List<Long> delivered = drain(() -> {
            long position = consumer.position(PARTITION);
            consumer.seekToEnd(List.of(PARTITION));
            assertThat(consumer.position(PARTITION)).isEqualTo(FakeClient.END);
            consumer.seek(PARTITION, position);
        });

        assertThat(delivered).isEqualTo(FakeClient.offsets(offset -> true));
    }

    @Test
    void aLoopThatThrowsItsBatchAwayGetsNoMoreOfThatPoll() {
        start(false, true, false);
        consumer.poll(Duration.ZERO);
        consumer.seek(PARTITION, 70);

        assertThat(drain(() -> {})).isEqualTo(FakeClient.offsets(offset -> offset >= 70));
    }

    private void start(boolean container, boolean batch, boolean autoCommit) {
        rig = new Rig(1, autoCommit, Rig.NOBODY, event -> {});
        consumer = rig.consumer;
        rig.bind(
                Rig.owner(container, batch, () -> CommitCaller.CONTAINER),
                SettingsBlock.NONE,
                Map.of("group.id", "seeks", "enable.auto.commit", autoCommit, "auto.offset.reset", "earliest"),
                new ArrayList<>());
        rig.client.fetchSize = 22;
        rig.client.assign(PARTITION);
    }

    /** Each record takes long enough for a cut. No commit may pass a record of the first poll before it is handled. */
    private List<Long> drain(Runnable atTheFirstRecord) {
        List<Long> delivered = new ArrayList<>();
        for (int poll = 0; poll < FakeClient.END; poll++) {
            for (ConsumerRecord<String, String> record : consumer.poll(Duration.ZERO)) {
                assertThat(rig.client.committed.getOrDefault(PARTITION, 0L)).isLessThanOrEqualTo(record.offset());
                if (delivered.isEmpty()) {
                    atTheFirstRecord.run();
                }
                delivered.add(record.offset());
                rig.clock.addAndGet(Duration.ofSeconds(2).toNanos());
            }
            consumer.commitSync();
        }
        return delivered;
    }
}
