package io.github.kafkawatchdog.testkit;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.push.PushMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.event.ConsumerStartedEvent;

/** The kit's own means of breaking things must really break them. */
@SideBySide
class TestKitTest {

    @Test
    void aKilledServiceNeitherCommitsNorLeaves() {
        try (Scenario scenario = new Scenario(1)) {
            scenario.topic().send(100);
            Service first = scenario.service()
                    .stock()
                    .onRecord(record -> scenario.handle(record, 30))
                    .start();
            scenario.awaitHandled(10);
            assertThat(first.health()).isEqualTo("UP");
            assertThat(first.events(ConsumerStartedEvent.class)).hasSize(1);
            assertThat(first.metric("spring_kafka_listener_seconds_count", "result=success"))
                    .isPositive();

            first.kill();
            long killedAt = System.nanoTime();
            Service second = scenario.service()
                    .stock()
                    .onRecord(record -> scenario.handle(record, 0))
                    .start();

            Findings findings = scenario.finish();
            findings.assertSafe();
            assertThat(findings.repeated()).hasSameSizeAs(first.handlings());
            assertThat(Duration.ofNanos(second.handlings().get(0).start() - killedAt))
                    .isGreaterThan(Duration.ofSeconds(3));
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aFrozenNetworkEndsTheSession(Protocol protocol) {
        try (Scenario scenario = new Scenario()) {
            scenario.topic().send(10);
            Service service = scenario.service()
                    .stock()
                    .protocol(protocol)
                    .onRecord(record -> scenario.handle(record, 0))
                    .start();
            scenario.finish().assertClean();

            service.network().freeze();
            Wait.until("an empty group", () -> scenario.members() == 0);
            service.network().restore();

            Wait.until("the client to learn of it", () -> scenario.ledger().evictions() > 0);
        }
    }

    @Test
    void aServiceWithAllOfBootsAutoConfigurationPushesNoMetrics() {
        try (Scenario scenario = new Scenario()) {
            Service service = scenario.service().web().start();

            assertThat(service.context().getBeansOfType(PushMeterRegistry.class))
                    .isEmpty();
        }
    }

    @Test
    void aPrivateBrokerKeepsItsRecordsOverARestart() {
        try (Broker broker = Broker.startPrivate(Map.of())) {
            Topic topic = broker.newTopic("kept", 1);
            topic.send(3);

            broker.restart();

            assertThat(topic.read()).containsExactly("0", "1", "2");
        }
    }

    @Test
    void aChildRunsItsShutdownHookWhenTerminated() {
        try (ChildJvm child = new ChildJvm(Sleeper.class, List.of(), line -> {})) {
            Wait.until("the child to start", () -> child.lines().contains("started"));

            child.freeze();
            child.terminate();
            child.thaw();

            assertThat(child.awaitExit()).isEqualTo(143);
            assertThat(child.lines()).endsWith("stopped");
        }
    }

    static final class Sleeper {

        public static void main(String[] arguments) throws InterruptedException {
            Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("stopped")));
            System.out.println("started");
            Thread.sleep(60_000);
        }
    }
}
