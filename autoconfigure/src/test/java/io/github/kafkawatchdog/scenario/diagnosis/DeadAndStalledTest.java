package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.liveness;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.LongDeserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ConsumerStoppingEvent;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.CommonContainerStoppingErrorHandler;
import org.springframework.kafka.listener.ConsumerAwareMessageListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.Acknowledgment;
import org.springframework.util.backoff.FixedBackOff;

@SideBySide
class DeadAndStalledTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    private final AtomicBoolean broken = new AtomicBoolean(true);

    @Test
    void anErrorOnTheThreadIsDownForLivenessTooUntilTheContainerIsStartedAgain() {
        Service service = start(scenario.service().onRecord(record -> {
            if (broken.get()) {
                throw new StackOverflowError();
            }
            scenario.handle(record, 0);
        }));

        assertThat(awaitWarning(service, Problem.DEAD).detail()).contains("java.lang.Error");
        assertThat(service.health()).isEqualTo("DOWN");
        assertThat(liveness(service)).isEqualTo("DOWN");

        broken.set(false);
        Wait.until("the container to stop", () -> !service.container().isRunning());
        service.container().start();
        scenario.finish().assertSafe();
        assertThat(service.health()).isEqualTo("UP");
    }

    @Test
    void aContainerThatItsErrorHandlerStoppedIsDownButARestartWouldNotHelp() {
        Service service = start(scenario.service()
                .container(it -> it.setCommonErrorHandler(new CommonContainerStoppingErrorHandler()))
                .onRecord(this::failWhileBroken));

        assertThat(awaitWarning(service, Problem.DEAD).detail()).contains("error handler");
        assertThat(service.health()).isEqualTo("DOWN");
        assertThat(liveness(service)).isEqualTo("UP");
    }

    @Test
    void aLoopWhoseThreadEndedWithoutClosingItsConsumerIsDead() {
        Service service = scenario.service().start();
        Map<String, Object> config = Map.of(
                "bootstrap.servers", scenario.broker().address(),
                "group.id", scenario.group(),
                "max.poll.interval.ms", 4000);
        try (Consumer<String, String> consumer = service.bean(KafkaWatchdog.class)
                .watch(
                        "loop",
                        new KafkaConsumer<>(config, new StringDeserializer(), new StringDeserializer()),
                        config)) {
            consumer.subscribe(List.of(scenario.topic().name()));
            new Thread(() -> consumer.poll(Duration.ZERO), "loop-thread").start();

            assertThat(awaitWarning(service, Problem.DEAD).detail()).contains("\"loop-thread\" ended");
            assertThat(liveness(service)).isEqualTo("DOWN");
        }
    }

    @Test
    void theSameRecordForEver() {
        Service service = start(scenario.service()
                .container(it -> it.setCommonErrorHandler(
                        new DefaultErrorHandler(new FixedBackOff(100, FixedBackOff.UNLIMITED_ATTEMPTS))))
                .onRecord(this::failWhileBroken));

        assertStalled(service, "has retried " + scenario.topic().name() + "-0@0");

        broken.set(false);
        assertRecovers(service);
    }

    /** The stop is drawn out, so that the watchdog's thread sees each of its steps. */
    @ParameterizedTest
    @EnumSource(names = {"RECORD", "BATCH", "WORKERS"})
    void aContainerThatIsStoppedWhileStalledHasNotRecovered(ListenerKind kind) {
        Service service = start(kind.listen(scenario.service(), this::failWhileBroken)
                .container(it -> it.setCommonErrorHandler(
                        new DefaultErrorHandler(new FixedBackOff(100, FixedBackOff.UNLIMITED_ATTEMPTS))))
                .context(context -> context.addApplicationListener(event -> {
                    if (event instanceof ConsumerStoppingEvent) {
                        Wait.sleep(300);
                    }
                }))
                .decorateClient(client -> Calls.consumerProxy((proxy, method, args) -> {
                    Wait.sleep(method.getName().equals("close") ? 300 : 0);
                    return Calls.forward(client, method, args);
                })));
        awaitEvent(service, Warning.class);

        service.container().stop();

        awaitEvent(service, Departure.class);
        assertThat(service.events(Recovery.class)).isEmpty();
    }

    @Test
    void aPollThatKeepsThrowing() {
        Service service = start(scenario.service()
                .property("spring.kafka.consumer.value-deserializer", LongDeserializer.class.getName())
                // Without a pause the container would spin, and starve the scenarios beside this one.
                .container(it -> it.setCommonErrorHandler(new DefaultErrorHandler() {
                    @Override
                    public void handleOtherException(
                            Exception thrown,
                            Consumer<?, ?> consumer,
                            MessageListenerContainer container,
                            boolean batch) {
                        Wait.sleep(100);
                    }
                }))
                .onRecord(record -> {}));

        assertStalled(service, "cannot deserialize " + scenario.topic().name() + "-0@0");
    }

    @Test
    void anAckThatNeverComes() {
        Queue<Acknowledgment> owed = new ConcurrentLinkedQueue<>();
        Service service = start(scenario.service()
                .property("spring.kafka.listener.ack-mode", "manual")
                .property("spring.kafka.listener.async-acks", true)
                .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                    scenario.handle(record, 0);
                    owed.add(ack);
                }));

        assertStalled(service, "with no commit");

        owed.forEach(Acknowledgment::acknowledge);
        assertRecovers(service);
    }

    @Test
    void aPartitionLeftPausedBehindTheContainersBack() {
        Service service = start(scenario.service().listener((ConsumerAwareMessageListener<String, String>)
                (record, consumer) -> consumer.pause(scenario.topic().partitions())));

        assertStalled(service, scenario.topic().partitions() + " paused for");
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aBrokerThatIsAwayFromTheStart(Protocol protocol) {
        Service service = start(scenario.service()
                .protocol(protocol)
                .property("spring.kafka.listener.auto-startup", false)
                .onRecord(record -> scenario.handle(record, 0)));
        service.network().sever();
        service.container().start();

        awaitWarning(service, Problem.UNREACHABLE);
        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(report(service).group().state()).isEqualTo(GroupState.UNJOINED);

        service.network().restore();
        assertRecovers(service);
    }

    private Service start(ServiceBuilder service) {
        scenario.topic().send(1);
        return service.property("spring.kafka.listener.poll-timeout", "500ms").start();
    }

    private void failWhileBroken(ConsumerRecord<String, String> record) {
        if (broken.get()) {
            throw new IllegalStateException("downstream is away");
        }
        scenario.handle(record, 0);
    }

    private static void assertStalled(Service service, String reason) {
        assertThat(awaitWarning(service, Problem.STALLED).detail()).contains(reason);
        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(liveness(service)).isEqualTo("UP");
    }

    private void assertRecovers(Service service) {
        awaitEvent(service, Recovery.class);
        assertThat(service.health()).isEqualTo("UP");
        assertThat(service.events(Warning.class)).hasSize(1);
        scenario.finish().assertClean();
    }
}
