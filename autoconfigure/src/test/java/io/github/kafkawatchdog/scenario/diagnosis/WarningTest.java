package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitHealth;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.liveness;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** The warning comes while the thread is still stuck, and says where. */
@SideBySide
class WarningTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @Test
    void namesTheRecordTheStackAndTheOwnerOfTheLock() {
        ReentrantLock lock = new ReentrantLock();
        lock.lock();
        scenario.topic().send(5);
        Service service = scenario.service()
                .consumer("max.poll.interval.ms", 10_000)
                .watchdog("budget", "1s")
                .watchdog("warn-at", "2s")
                .onRecord(record -> {
                    if (record.offset() == 3) {
                        lock.lock();
                    }
                    scenario.handle(record, 0);
                })
                .start();

        Warning warning = awaitWarning(service, Problem.SLOW_GAP);
        Wait.until("another second of it", () -> report(service).gap().current().toSeconds() >= 3);
        lock.unlock();
        awaitEvent(service, Recovery.class);

        assertThat(warning.phase()).isEqualTo(Phase.LISTENER);
        assertThat(warning.inHand()).isEqualTo(new InHand(scenario.topic().name(), 0, 3, 1));
        assertThat(linesAbout("problem=slow-gap"))
                .satisfiesExactly(
                        line -> assertThat(line)
                                .startsWith(
                                        "WARN Poll gap is near its limit: listener=orders group=" + scenario.group())
                                .containsPattern("gap=[0-9.]+s warn-at=2s limit=10s time-left=[0-9.]+s")
                                .contains("phase=listener record="
                                        + scenario.topic().name() + "-0@3")
                                .contains(WarningTest.class.getName() + ".lambda$")
                                .contains("held by thread \""
                                        + Thread.currentThread().getName() + "\""),
                        line -> assertThat(line).startsWith("INFO Recovered: "));
        scenario.finish().assertClean();
    }

    @Test
    void aBackOffThatDoesNotFitIsNamedInTheWarningAndInTheDeparture() {
        Service service = start(scenario.service()
                .container(it -> it.setCommonErrorHandler(new DefaultErrorHandler(new FixedBackOff(60_000, 1))))
                .onRecord(record -> {
                    throw new IllegalStateException("downstream is away");
                }));

        assertStuckIn(Phase.BACK_OFF, "Shorten the error handler's back-off", service);
    }

    @Test
    void aRebalanceCallback() {
        try (Hang hang = new Hang()) {
            Service service = start(scenario.service()
                    .containerProperties(it -> it.setConsumerRebalanceListener(new ConsumerAwareRebalanceListener() {
                        @Override
                        public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                            hang.here();
                        }
                    }))
                    .onRecord(record -> {}));

            assertStuckIn(Phase.REBALANCE_CALLBACK, "out of the rebalance listener", service);
        }
    }

    @Test
    @SuppressWarnings("unchecked")
    void aDeserializer() {
        try (Hang hang = new Hang()) {
            Deserializer<String> registryLookUp = new StringDeserializer() {
                @Override
                public String deserialize(String topic, Headers headers, ByteBuffer data) {
                    hang.here();
                    return super.deserialize(topic, headers, data);
                }
            };
            Service service = scenario.service()
                    .property("spring.kafka.listener.auto-startup", false)
                    .onRecord(record -> {})
                    .start();
            service.bean(DefaultKafkaConsumerFactory.class).setValueDeserializer(registryLookUp);
            scenario.topic().send(1);
            service.container().start();

            assertStuckIn(Phase.DESERIALIZER, "inside poll()", service);
        }
    }

    @Test
    void aCommitThatWaitsForItsBrokerIsNoReasonToRestart() {
        try (Hang hang = new Hang()) {
            Service service = start(scenario.service().onRecord(record -> hang.here()));
            hang.awaitEntered();
            service.network().freeze();
            hang.release();

            Warning warning = awaitWarning(service, Problem.SLOW_GAP);
            awaitHealth(service, "DOWN");

            assertThat(warning.phase()).isEqualTo(Phase.COMMIT);
            assertThat(warning.advice()).contains("network");
            assertThat(liveness(service)).isEqualTo("UP");
        }
    }

    @Test
    void settingsThatDoNotFitAreNamedAtStartAndAFullPollOnceItsCostIsKnown() {
        scenario.topic().send(300);
        scenario.service()
                .consumer("max.poll.records", 120)
                .consumer("heartbeat.interval.ms", 2500)
                .watchdog("mode", "observe")
                .watchdog("budget", "55%")
                .onRecord(record -> scenario.handle(record, 20))
                .start();

        Wait.until("the remark", () -> !linesAbout("a poll of 120").isEmpty());

        assertThat(linesAbout("heartbeat.interval.ms=2500 is above a third")).hasSize(1);
        assertThat(linesAbout("budget=2.2s is above half")).hasSize(1);
        String fitting = linesAbout("a poll of 120").get(0).replaceAll(".*max.poll.records to (\\d+).*", "$1");
        assertThat(Integer.parseInt(fitting)).isBetween(1, 100);
    }

    private Service start(ServiceBuilder service) {
        scenario.topic().send(1);
        return service.start();
    }

    private static void assertStuckIn(Phase phase, String advice, Service service) {
        Warning warning = awaitWarning(service, Problem.SLOW_GAP);
        assertThat(warning.phase()).isEqualTo(phase);
        assertThat(warning.advice()).contains(advice);

        Departure departure = awaitEvent(service, Departure.class);
        assertThat(departure.cause()).isEqualTo(Cause.POLL_TIMEOUT);
        assertThat(departure.evidence()).endsWith("in phase " + phase.label());
        assertThat(departure.advice()).contains(advice);
        assertThat(report(service).work().phase()).isEqualTo(phase);
    }

    private List<String> linesAbout(String text) {
        return Logs.containing(scenario.group()).stream()
                .filter(line -> line.contains(text))
                .toList();
    }
}
