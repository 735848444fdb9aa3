package io.github.kafkawatchdog.scenario.workers;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Scheduler;
import reactor.core.scheduler.Schedulers;

/** A listener that returns a {@code Mono}. In the JVM that has Reactor, whose jar changes how Boot sets up health. */
@SideBySide
class MonoListenerIT {

    @AutoClose
    final KeyedWork work = new KeyedWork();

    @AutoClose("dispose")
    final Scheduler others = Schedulers.newBoundedElastic(32, 32, "others");

    record Reactive(Scheduler scheduler, Consumer<ConsumerRecord<String, String>> handling) {
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        Mono<Void> receive(ConsumerRecord<String, String> record) {
            return Mono.<Void>fromRunnable(() -> handling.accept(record)).subscribeOn(scheduler);
        }
    }

    @ParameterizedTest(name = "on another thread: {0}")
    @ValueSource(booleans = {true, false})
    void aMonoHoldsItsKeyAndItsErrorIsRetried(boolean onAnotherThread) {
        work.send(600);
        List<RecordId> recovered = new CopyOnWriteArrayList<>();
        DefaultErrorHandler handler = new DefaultErrorHandler(
                (record, failure) -> {
                    assertThat(failure).hasRootCauseMessage("poison");
                    recovered.add(RecordId.of(record));
                    work.scenario.ledger().excuse(RecordId.of(record));
                },
                new FixedBackOff(10, 2));

        work.service(16)
                .container(container -> container.setCommonErrorHandler(handler))
                .bean(new Reactive(onAnotherThread ? others : Schedulers.immediate(), record -> {
                    if (record.offset() % 100 == 99) {
                        work.attempt(record, attempt -> {
                            throw new IllegalStateException("poison");
                        });
                    }
                    work.handleTogether(record, 16, 20);
                }))
                .start();

        work.finishCleanly();
        assertThat(work.peak()).isEqualTo(16);
        assertThat(recovered)
                .hasSize(6)
                .allSatisfy(id -> assertThat(work.attempts(id)).isEqualTo(3));
    }
}
