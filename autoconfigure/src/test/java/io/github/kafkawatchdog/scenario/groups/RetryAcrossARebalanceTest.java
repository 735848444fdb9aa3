package io.github.kafkawatchdog.scenario.groups;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** The error handler keeps a batch that it retries whole, while the partition starts again from its last commit. */
@SideBySide
class RetryAcrossARebalanceTest implements ConsumerAwareRebalanceListener {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    final CompletableFuture<List<RecordId>> failed = new CompletableFuture<>();
    final AtomicBoolean reassigned = new AtomicBoolean();

    @ParameterizedTest(name = "stock: {0}")
    @ValueSource(booleans = {true, false})
    void onlyTheBatchInRetryIsRepeated(boolean stock) {
        scenario.topic().send(100);
        ServiceBuilder builder = scenario.service()
                .protocol(Protocol.EAGER)
                .consumer("max.poll.records", 20)
                .bean(new DefaultErrorHandler(new FixedBackOff(50, FixedBackOff.UNLIMITED_ATTEMPTS)))
                .bean(this)
                .onBatch(records -> {
                    if (!reassigned.get()) {
                        failed.complete(records.stream().map(RecordId::of).toList());
                        throw new IllegalStateException("not yet");
                    }
                    scenario.handleAll(records, 0);
                });
        Service service = (stock ? builder.stock() : builder).start();
        List<RecordId> batch = Wait.result(failed);

        // The second member gets nothing, since the first has the lower client id.
        scenario.service()
                .protocol(Protocol.EAGER)
                .onRecord(record -> scenario.handle(record, 0))
                .start();

        Findings findings = scenario.finish();
        assertThat(findings.lost()).isEmpty();
        assertThat(findings.repeated()).containsExactlyInAnyOrderElementsOf(batch);
        assertThat(service.handlings()).hasSize(100 + batch.size());
    }

    @Override
    public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
        // The position is settled before the retry can commit.
        partitions.forEach(consumer::position);
        reassigned.set(failed.isDone());
    }
}
