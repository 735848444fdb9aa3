package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Listeners with manual acks whose work on a record goes on after its call, on one partition. */
@SideBySide
class HandedOffWorkTest {

    @AutoClose
    final KeyedWork work = new KeyedWork(new Scenario(1));

    @AutoClose("shutdownNow")
    final ExecutorService jobs = Executors.newCachedThreadPool();

    final Scenario scenario = work.scenario;

    private ServiceBuilder manual(int workers) {
        return work.service(workers).property("spring.kafka.listener.ack-mode", "manual");
    }

    @ParameterizedTest(name = "workers: {0}")
    @ValueSource(ints = {1, 8})
    void jobsThatPauseTheContainerUntilTheirAckKeepTheirKeysOrder(int workers) {
        scenario.topic().sendKeyed(16, number -> "key-" + number % 4);
        CompletableFuture<MessageListenerContainer> container = new CompletableFuture<>();
        AcknowledgingMessageListener<String, String> listener = (record, ack) -> {
            container.join().pause();
            jobs.execute(() -> {
                work.handle(record, record.offset() % 4 == 1 ? 700 : 150);
                ack.acknowledge();
                container.join().resume();
            });
        };

        container.complete(manual(workers)
                .consumer("max.poll.records", workers == 1 ? 1 : 500)
                .listener(listener)
                .start()
                .container());

        work.finishCleanly();
    }

    @Test
    void aCommitWithoutOffsetsOnTheConsumersThreadCoversNothingThatWorkersHaveCollected() {
        work.send(40);
        AtomicInteger collected = new AtomicInteger();
        ConsumerAwareRebalanceListener committing = new ConsumerAwareRebalanceListener() {
            @Override
            public void onPartitionsRevokedBeforeCommit(Consumer<?, ?> consumer, Collection<TopicPartition> given) {
                // A flush of this thread's own buffer would find it empty.
                consumer.commitSync();
            }
        };
        Service service = manual(8)
                .containerProperties(properties -> properties.setConsumerRebalanceListener(committing))
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> collected.incrementAndGet())
                .start();
        Wait.until("all records", () -> collected.get() == 40);

        service.close();

        assertThat(work.committed(0)).isLessThanOrEqualTo(0);
    }
}
