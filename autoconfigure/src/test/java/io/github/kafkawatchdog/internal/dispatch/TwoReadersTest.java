package io.github.kafkawatchdog.internal.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.Traits;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.testkit.fake.Rig;
import io.github.kafkawatchdog.testkit.fake.TwoReaders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With many partitions, so that the two threads are sure to meet in the batch's first lookup. */
class TwoReadersTest {

    private static final int PARTITIONS = 2000;

    @ParameterizedTest(name = "observe: {0}")
    @ValueSource(booleans = {false, true})
    @SuppressWarnings({"deprecation", "removal"}) // the only constructor that client 3.9 has
    void noRecordIsSkipped(boolean observe) {
        Map<TopicPartition, List<ConsumerRecord<String, String>>> polled = new HashMap<>();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            polled.put(
                    new TopicPartition("orders", partition),
                    List.of(new ConsumerRecord<>("orders", partition, 0, "", "")));
        }
        ConsumerProxy<String, String> proxy = ConsumerProxy.of(
                Calls.consumerProxy((self, method, args) -> switch (method.getName()) {
                    case "poll" -> new ConsumerRecords<>(polled);
                    case "metrics" -> Map.of();
                    default -> Set.of();
                }),
                Map::of);
        ClientSettings client = ClientSettings.from(Map.of());
        Settings settings = SettingsBlock.NONE.withObserve(observe).resolve(client.interval(), new ArrayList<>());
        Plan plan = Plan.of(settings, client, Traits.LOOP, new ArrayList<>());
        proxy.bind(
                new ConsumerContext(plan, () -> "loop", new ClientMetrics(Map.of()), Rig.observer(name -> {}), () -> 0),
                plan,
                Runnable::run);
        Consumer<String, String> consumer = proxy.consumer();

        for (int round = 0; round < 100; round++) {
            ConsumerRecords<String, String> batch = consumer.poll(Duration.ZERO);
            assertThat(TwoReaders.read(batch).size()).isEqualTo(batch.count());
        }
    }
}
