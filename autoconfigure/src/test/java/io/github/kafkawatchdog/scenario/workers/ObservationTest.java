package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import io.micrometer.observation.ObservationRegistry;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.support.micrometer.KafkaRecordReceiverContext;

/** Spring's observation, from which tracers make their spans, surrounds each call on its worker. */
@SideBySide
class ObservationTest {

    @AutoClose
    final KeyedWork work = new KeyedWork();

    static final class Spans implements ObservationHandler<KafkaRecordReceiverContext> {

        final ThreadLocal<ConsumerRecord<?, ?>> current = new ThreadLocal<>();
        final Queue<KafkaRecordReceiverContext> ended = new ConcurrentLinkedQueue<>();

        @Override
        public boolean supportsContext(Observation.Context context) {
            return context instanceof KafkaRecordReceiverContext;
        }

        @Override
        public void onScopeOpened(KafkaRecordReceiverContext context) {
            current.set(context.getRecord());
        }

        @Override
        public void onScopeClosed(KafkaRecordReceiverContext context) {
            current.remove();
        }

        @Override
        public void onStop(KafkaRecordReceiverContext context) {
            ended.add(context);
        }
    }

    record Futures(Consumer<ConsumerRecord<String, String>> handling) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        CompletableFuture<Void> receive(ConsumerRecord<String, String> record) {
            handling.accept(record);
            return CompletableFuture.completedFuture(null);
        }
    }

    @ParameterizedTest(name = "returns a future: {0}")
    @ValueSource(booleans = {false, true})
    void eachCallRunsInsideItsOwnRecordsObservationWhichEndsOnce(boolean returnsFuture) {
        work.send(300);
        Spans spans = new Spans();
        ObservationRegistry registry = ObservationRegistry.create();
        registry.observationConfig().observationHandler(spans);
        Queue<RecordId> outside = new ConcurrentLinkedQueue<>();
        Consumer<ConsumerRecord<String, String>> handling = record -> {
            if (spans.current.get() != record) {
                outside.add(RecordId.of(record));
            }
            work.handleTogether(record, 8, 10);
        };

        ServiceBuilder service = work.service(8)
                .property("spring.kafka.listener.observation-enabled", true)
                .context(context -> context.getBeanFactory().registerSingleton("observations", registry));
        (returnsFuture ? service.bean(new Futures(handling)) : service.onRecord(handling)).start();

        work.finishCleanly();
        assertThat(outside).isEmpty();
        assertThat(spans.ended)
                .extracting(span -> RecordId.of(span.getRecord()))
                .doesNotHaveDuplicates()
                .hasSize(300);
        assertThat(spans.ended)
                .allSatisfy(span -> assertThat(span.getListenerId()).isEqualTo("orders-0"));
    }
}
