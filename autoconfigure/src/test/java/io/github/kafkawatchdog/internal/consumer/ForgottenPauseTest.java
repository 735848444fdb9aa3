package io.github.kafkawatchdog.internal.consumer;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Tuning;
import io.github.kafkawatchdog.internal.settings.Tunings;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class ForgottenPauseTest {

    @Test
    void aPauseThatTheClientDroppedWithItsPartitionIsNoStall() {
        AtomicLong clock = new AtomicLong();
        TopicPartition partition = FakeClient.PARTITIONS.get(0);
        FakeClient client = new FakeClient(1, false, clock);
        Consumer<String, String> consumer = Seam.around(client.asConsumer(), Map::of);
        consumer.subscribe(List.of("orders"), Bridge.NOBODY);
        try (Roster roster = new Roster(new Tunings(Tuning.NONE, Map.of()), clock::get, Meters.NONE, event -> {})) {
            Watch watch = roster.bind(
                    Seam.behind(consumer.metrics()),
                    ModelledConsumer.owner(true),
                    ClientSettings.from(Map.of("group.id", "paused", "enable.auto.commit", false)));
            client.assign(partition);
            consumer.pause(List.of(partition));
            consumer.poll(Duration.ofHours(1));
            assertThat(watch.progress.stall(clock.get())).contains("orders-0");

            client.positions.clear();
            client.paused.clear();
            consumer.poll(Duration.ZERO);

            assertThat(watch.progress.stall(clock.get())).isNull();
        }
    }
}
