package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.reports;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ConsumerPausedEvent;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Each kind of listener lives through all that happens to a healthy service, and the watchdog stays silent. */
@SideBySide
class NormalLifeTest {

    /** Past the interval, and past the half window that makes a stall. */
    private static final Duration LONG_ENOUGH = Duration.ofMillis(4500);

    @AutoClose
    final Scenario scenario = new Scenario();

    private final AtomicInteger coldCalls = new AtomicInteger(3);
    private final AtomicInteger failures = new AtomicInteger();
    private Supplier<Service> instance;
    private Service service;

    private record Step(String name, Runnable action) {}

    private final List<Step> life = List.of(
            new Step("a cold JVM's slow first calls", () -> {
                drain(40);
                assertThat(Logs.containing(scenario.group())).noneMatch(line -> line.contains("Set max.poll.records"));
            }),
            new Step("an idle topic", this::stayUp),
            new Step("a burst", () -> drain(1000)),
            new Step("a back-off", () -> {
                failures.set(3);
                drain(4);
            }),
            new Step("a pause with records waiting", () -> {
                service.container().pause();
                Wait.until("the pause", service.container()::isContainerPaused);
                scenario.topic().send(100);
                stayUp();
                service.container().resume();
                drain(0);
            }),
            new Step("a deploy", () -> {
                Service successor = awaitStable(instance.get(), 1);
                scenario.topic().send(200);
                service.close();
                service = successor;
                drain(0);
                service.close();
            }));

    @ParameterizedTest
    @EnumSource
    void raisesNoAlarm(ListenerKind kind) {
        instance = () -> kind.listen(builder(), this::work).start();
        service = instance.get();

        for (Step step : life) {
            step.action().run();
            assertThat(Logs.containing(scenario.group()))
                    .as(step.name())
                    .isNotEmpty()
                    .allMatch(line -> line.startsWith("INFO"));
        }
    }

    @Test
    void aNackThatSleepsForThreeIntervals() {
        AtomicBoolean nacked = new AtomicBoolean();
        service = builder()
                .property("spring.kafka.listener.ack-mode", "manual")
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                    if (nacked.compareAndSet(false, true)) {
                        ack.nack(Duration.ofSeconds(12));
                    } else {
                        scenario.handle(record, 0);
                        ack.acknowledge();
                    }
                })
                .start();

        drain(4);

        assertThat(service.events(Warning.class)).isEmpty();
    }

    @Test
    void acksThatKeepArrivingFromAPoolWhileSpringPauses() {
        ExecutorService pool = Executors.newFixedThreadPool(4);
        try {
            scenario.topic().send(200);
            service = builder()
                    .property("spring.kafka.listener.ack-mode", "manual")
                    .property("spring.kafka.listener.async-acks", true)
                    .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> pool.execute(() -> {
                        scenario.handle(record, 100 + 100 * (record.offset() % 3));
                        ack.acknowledge();
                    }))
                    .start();

            drain(0);

            assertThat(service.events(ConsumerPausedEvent.class)).isNotEmpty();
            assertThat(service.events(Warning.class)).isEmpty();
        } finally {
            pool.shutdownNow();
        }
    }

    @Test
    void holesInTheOffsetsAndASeekToTheEndAreNoReset() {
        scenario.topic().sendWithHoles(10, 20);
        service = builder()
                .consumer("isolation.level", "read_committed")
                .consumer("max.poll.records", 5)
                .listener((ConsumerAwareMessageListener<String, String>) (record, consumer) -> {
                    scenario.handle(record, 0);
                    if (scenario.ledger().handled() == 70) {
                        consumer.seekToEnd(scenario.topic().partitions());
                    }
                })
                .start();

        scenario.awaitHandled(70);
        stayUp();

        assertThat(service.events(Warning.class)).isEmpty();
    }

    private ServiceBuilder builder() {
        return scenario.service()
                .property("spring.kafka.listener.poll-timeout", "500ms")
                .container(it -> it.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(300, 5))));
    }

    private void work(ConsumerRecord<String, String> record) {
        if (failures.getAndDecrement() > 0) {
            throw new IllegalStateException("downstream is away");
        }
        scenario.handle(record, coldCalls.getAndDecrement() > 0 ? 300 : 2);
    }

    private void drain(int more) {
        scenario.topic().send(more);
        scenario.finish();
    }

    private void stayUp() {
        long start = System.nanoTime();
        Wait.until("long enough", () -> {
            assertThat(service.health()).as(() -> reports(service).toString()).isEqualTo("UP");
            return System.nanoTime() - start >= LONG_ENOUGH.toNanos();
        });
    }
}
