package io.github.kafkawatchdog.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Sixteen records of 500 ms sit together in one partition. A slice of 4 s loses the partitions, and is not committed. */
class SlowRangesTest {

    private static final TopicPartition SLOW = FakeClient.PARTITIONS.get(0);
    private static final long END = 1500;

    @ParameterizedTest
    @ValueSource(ints = {6, 130, 486, 690})
    void slowRecordsCostOneEvictionWhereverTheyAreAndWhateverComesBetween(int firstSlow) {
        try (Rig rig = new Rig()) {
            rig.bind(
                    true,
                    Map.of(
                            "group.id",
                            "slow",
                            "max.poll.interval.ms",
                            4000,
                            "enable.auto.commit",
                            false,
                            "auto.offset.reset",
                            "earliest"));
            FakeClient client = rig.client;
            client.fetchSize = 500;
            FakeClient.PARTITIONS.forEach(it -> client.broker.produce(it, (int) (END - FakeClient.END)));
            FakeClient.PARTITIONS.forEach(client::assign);
            int evictions = 0;
            int largestAfterwards = 0;
            while (FakeClient.PARTITIONS.stream().anyMatch(it -> client.committed.getOrDefault(it, 0L) < END - 2)) {
                ConsumerRecords<String, String> slice = rig.consumer.poll(Duration.ZERO);
                long millis = 1
                        + 500
                                * slice.records(SLOW).stream()
                                        .filter(it -> it.offset() >= firstSlow && it.offset() < firstSlow + 22)
                                        .count();
                rig.clock.addAndGet(Duration.ofMillis(millis).toNanos());
                if (millis >= 4000) {
                    assertThat(++evictions).isOne();
                    client.duringNextPoll.add(() -> FakeClient.PARTITIONS.forEach(it -> client.takeAway(it, true)));
                    client.duringNextPoll.add(() -> FakeClient.PARTITIONS.forEach(client::assign));
                } else {
                    rig.consumer.commitSync(Loops.ends(slice));
                    largestAfterwards = evictions > 0 ? Math.max(largestAfterwards, slice.count()) : 0;
                }
            }
            assertThat(evictions).isOne();
            assertThat(largestAfterwards).isGreaterThan(400);
        }
    }
}
