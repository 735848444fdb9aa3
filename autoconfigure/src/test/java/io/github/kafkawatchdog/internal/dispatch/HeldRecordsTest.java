package io.github.kafkawatchdog.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Loops;
import io.github.kafkawatchdog.testkit.fake.FakeBroker;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** Records of one partition stay held while things happen to another. */
class HeldRecordsTest {

    private static final TopicPartition A = FakeClient.PARTITIONS.get(0);
    private static final TopicPartition B = FakeClient.PARTITIONS.get(1);

    @AutoClose
    private final Rig rig = new Rig();

    private final FakeClient client = rig.client;
    private final FakeBroker broker = client.broker;
    private final Consumer<String, String> consumer = rig.consumer;

    @Test
    void aSliceOfTwoPollsIsNoLargerThanMaxPollRecords() {
        start("earliest");
        ConsumerRecords<String, String> first = consumer.poll(Duration.ZERO);
        TopicPartition failed = first.partitions().iterator().next();
        assertThat(first.records(failed)).hasSize(16);
        broker.produce(failed, 500);
        consumer.seek(failed, 0);

        List<Integer> sizes = new ArrayList<>();
        for (int poll = 0; poll < 4; poll++) {
            sizes.add(consumer.poll(Duration.ZERO).count());
        }
        assertThat(sizes).contains(100).allMatch(size -> size <= 100);
    }

    /** The group's offset has left the log, so a restart would reset again. */
    @Test
    void recordsFetchedAfterAResetAreNotSkippedByARestart() {
        start("latest");
        while (!client.committed.equals(Map.of(A, FakeClient.END, B, FakeClient.END))) {
            ConsumerRecords<String, String> slice = consumer.poll(Duration.ZERO);
            rig.clock.addAndGet(Duration.ofSeconds(5L * slice.count()).toNanos());
            consumer.commitSync(Loops.ends(slice));
        }
        for (TopicPartition partition : List.of(A, B)) {
            broker.produce(partition, 60);
            broker.logStart.put(partition, 140L);
        }
        consumer.commitSync(Loops.ends(consumer.poll(Duration.ZERO)));
        consumer.close();

        assertThat(client.committed.values()).contains(140L).allMatch(offset -> offset >= 140);
    }

    private void start(String reset) {
        rig.bind(
                true,
                Map.of(
                        "group.id",
                        "held",
                        "enable.auto.commit",
                        false,
                        "auto.offset.reset",
                        reset,
                        "max.poll.records",
                        100));
        client.fetchSize = 100;
        client.assign(A);
        client.assign(B);
    }
}
