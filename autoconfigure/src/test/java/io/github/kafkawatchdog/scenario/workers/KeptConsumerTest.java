package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.util.Assert;

/** Listeners that keep a worker's consumer in a field, and use it in a rebalance. */
@SideBySide
class KeptConsumerTest {

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    final Scenario scenario = work.scenario;
    final TopicPartition partition = scenario.topic().partition(0);

    final AtomicReference<Consumer<?, ?>> kept = new AtomicReference<>();

    private ServiceBuilder keeping(
            int workers, ConsumerRebalanceListener rebalances, MessageListener<String, String> listener) {
        return work.service(workers)
                .protocol(Protocol.EAGER)
                .containerProperties(properties -> properties.setConsumerRebalanceListener(rebalances))
                .listener((ConsumerAwareMessageListener<String, String>) (record, consumer) -> {
                    kept.set(consumer);
                    listener.onMessage(record);
                });
    }

    @Test
    void aSeekAtAssignmentThroughTheConsumerOfAnEarlierCallPassesNoUnfinishedRecord() {
        work.send(40);
        AtomicBoolean sought = new AtomicBoolean();
        ConsumerRebalanceListener seeking = new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {}

            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                if (kept.get() != null) {
                    kept.get().seek(partition, 40);
                    sought.set(true);
                }
            }
        };
        Service service = keeping(8, seeking, record -> {
                    Assert.state(record.offset() != 3 || sought.get(), "not yet");
                    scenario.handle(record, 0);
                })
                .watchdog("order", "key")
                .container(container -> container.setCommonErrorHandler(work.recovering(100, Long.MAX_VALUE)))
                .start();
        scenario.awaitHandled(39);

        service.container().enforceRebalance();
        Wait.until("the seek", sought::get);
        work.send(1);

        work.finishCleanly();
    }

    @ParameterizedTest(name = "workers: {0}")
    @ValueSource(ints = {1, 8})
    void aRebalanceListenerCanCommitAndAskThroughTheConsumerOfAnEarlierCall(int workers) {
        work.send(40);
        CompletableFuture<Long> position = new CompletableFuture<>();
        ConsumerRebalanceListener committing = new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                kept.get().commitSync();
                position.complete(kept.get().position(partition));
            }

            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {}
        };
        Service service =
                keeping(workers, committing, record -> work.handle(record, 0)).start();
        scenario.awaitHandled(40);

        service.container().enforceRebalance();

        assertThat(Wait.result(position)).isEqualTo(40);
        work.finishCleanly();
    }
}
