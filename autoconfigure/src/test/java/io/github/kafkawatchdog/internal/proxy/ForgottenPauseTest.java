package io.github.kafkawatchdog.internal.proxy;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.testkit.fake.FakeClient;
import io.github.kafkawatchdog.testkit.fake.Rig;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class ForgottenPauseTest {

    @Test
    void aPauseThatTheClientDroppedWithItsPartitionIsNoStall() {
        TopicPartition partition = FakeClient.PARTITIONS.get(0);
        try (Rig rig = new Rig()) {
            FakeClient client = rig.client;
            Consumer<String, String> consumer = rig.consumer;
            ConsumerMonitor watch = rig.bind(true, Map.of("group.id", "paused", "enable.auto.commit", false));
            client.assign(partition);
            consumer.pause(List.of(partition));
            consumer.poll(Duration.ofHours(1));
            assertThat(watch.readings().findings())
                    .singleElement()
                    .satisfies(it -> assertThat(it.detail()).contains("orders-0"));

            client.positions.clear();
            client.paused.clear();
            consumer.poll(Duration.ZERO);

            assertThat(watch.readings().findings()).isEmpty();
        }
    }
}
