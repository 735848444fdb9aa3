package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitHealth;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.liveness;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.reports;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Each fault raises its own alarm and no other, with advice that fits it. */
@SideBySide
class FaultsTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    /** The fault is set up on a service whose topic has 50 records. */
    private record Fault(
            String name, UnaryOperator<ServiceBuilder> setUp, Problem alarm, String detail, String advice) {
        @Override
        public String toString() {
            return name;
        }
    }

    static Stream<Fault> faults() {
        return Stream.of(
                new Fault(
                        "one slow call",
                        it -> it.onRecord(record -> Wait.sleep(record.offset() == 3 ? 3000 : 0)),
                        Problem.SLOW_GAP,
                        "of the 4s allowed (max.poll.interval.ms)",
                        "timeout"),
                new Fault(
                        "endless retries",
                        it -> it.container(container -> container.setCommonErrorHandler(new DefaultErrorHandler(
                                        new FixedBackOff(100, FixedBackOff.UNLIMITED_ATTEMPTS))))
                                .onRecord(record -> {
                                    throw new IllegalStateException("downstream is away");
                                }),
                        Problem.STALLED,
                        "has retried orders-",
                        "Limit the error handler's attempts"),
                new Fault(
                        "a record that is always nacked",
                        it -> manual(it, (record, ack) -> ack.nack(Duration.ofSeconds(2))),
                        Problem.STALLED,
                        "has retried orders-",
                        "nack"),
                new Fault(
                        "one ack among many that never comes",
                        it -> manual(it.property("spring.kafka.listener.async-acks", true), (record, ack) -> {
                            if (record.offset() != 3) {
                                ack.acknowledge();
                            }
                        }),
                        Problem.STALLED,
                        "paused for",
                        "acknowledge"),
                new Fault(
                        "an Error",
                        it -> it.onRecord(record -> {
                            throw new StackOverflowError();
                        }),
                        Problem.DEAD,
                        "java.lang.Error",
                        "start the container again"),
                new Fault(
                        "no offset and no reset policy",
                        it -> it.property("spring.kafka.consumer.auto-offset-reset", "none")
                                .onRecord(record -> {}),
                        Problem.DEAD,
                        "auto.offset.reset is none",
                        "--reset-offsets"));
    }

    @ParameterizedTest
    @MethodSource("faults")
    void raisesItsOwnAlarmAndNoOther(Fault fault) {
        scenario.topic().send(50);
        Service service = fault.setUp()
                .apply(scenario.service().property("spring.kafka.listener.poll-timeout", "500ms"))
                .start();

        Warning warning = awaitWarning(service, fault.alarm());
        Wait.until("a window", () -> Instant.now().isAfter(warning.at().plusSeconds(8)));

        assertThat(warning.detail()).startsWith("Listener orders ").contains(fault.detail());
        assertThat(warning.advice()).contains(fault.advice());
        assertThat(service.events(Warning.class)).containsExactly(warning);
    }

    @Test
    void anErrorIsNoGracefulDepartureAndItsSiblingSaysWhyItStopped() {
        Service service = scenario.service()
                .property("spring.kafka.listener.concurrency", 2)
                .onRecord(record -> {
                    throw new StackOverflowError();
                })
                .start();
        awaitStable(service, 1);
        String failing = reports(service).stream()
                .filter(it -> !it.group().assignment().isEmpty())
                .findFirst()
                .orElseThrow()
                .id()
                .client();

        scenario.topic().send(1);
        Wait.until(
                "both to leave and be dead",
                () -> service.events(Departure.class).size() == 2
                        && service.events(Warning.class).size() == 2);

        Function<WatchdogEvent, String> reason = event ->
                event.consumer().client().equals(failing) ? "java.lang.Error" : "together with consumer " + failing;
        assertThat(service.events(Departure.class)).allSatisfy(departure -> {
            assertThat(departure.cause()).isNotEqualTo(Cause.GRACEFUL);
            assertThat(departure.evidence()).contains(reason.apply(departure));
        });
        assertThat(service.events(Warning.class))
                .allSatisfy(warning -> assertThat(warning.detail()).contains(reason.apply(warning)));
    }

    @Test
    void aStaticMemberIsToldThatItsPartitionsWaitForItsSession() {
        try (Hang hang = new Hang()) {
            scenario.topic().send(1);
            Service service = scenario.service()
                    .consumer("group.instance.id", "pod-0")
                    .consumer("session.timeout.ms", 15_000)
                    .onRecord(record -> hang.here())
                    .start();

            Departure departure = awaitEvent(service, Departure.class);

            assertThat(departure.cause()).isEqualTo(Cause.POLL_TIMEOUT);
            assertThat(departure.evidence()).contains("static member", "session.timeout.ms=15000");
            assertThat(scenario.members()).isOne();
        }
    }

    @Test
    void anEvictionIsNotFollowedByARecoveryUntilTheConsumerHasKeptItsPlace() {
        try (Hang hang = new Hang()) {
            scenario.topic().send(1);
            Service service = scenario.service()
                    .property("spring.kafka.listener.poll-timeout", "200ms")
                    .onRecord(record -> hang.here())
                    .start();
            awaitEvent(service, Departure.class);
            Wait.until(
                    "the history to show the absence so far",
                    () -> absence(service).toSeconds() >= 2);

            hang.release();
            Rebalance back = awaitEvent(service, Rebalance.class, it -> it.timeOutOfGroup() != null);
            Recovery recovery = awaitEvent(service, Recovery.class);

            assertThat(absence(service)).isEqualTo(back.timeOutOfGroup()).isGreaterThan(Duration.ofSeconds(2));
            assertThat(recovery.at()).isAfter(back.at().plusSeconds(3));
        }
    }

    @Test
    void aSlowDependencyIsNoReasonToRestartButACallThatStaysSilentIs() {
        try (Hang hang = new Hang()) {
            scenario.topic().send(2);
            Service service = scenario.service()
                    .consumer("max.poll.interval.ms", 2000)
                    .consumer("max.poll.records", 1)
                    .onRecord(record -> hang.here())
                    .start();

            awaitHealth(service, "DOWN");
            assertThat(liveness(service)).isEqualTo("UP");
            Wait.until("liveness", () -> liveness(service).equals("DOWN"));

            assertThat(report(service).gap().current()).isGreaterThanOrEqualTo(Duration.ofSeconds(8));
            assertThat(report(service).findings().get(0).advice()).contains("Restart");
        }
    }

    @Test
    void aDeadlockIsAReasonToRestartAtOnce() {
        Lock first = new ReentrantLock();
        Lock second = new ReentrantLock();
        CountDownLatch bothHoldOne = new CountDownLatch(2);
        Thread other = new Thread(() -> lockBoth(second, first, bothHoldOne));
        scenario.topic().send(1);
        other.start();
        try {
            Service service = scenario.service()
                    .onRecord(record -> lockBoth(first, second, bothHoldOne))
                    .start();

            Wait.until("liveness", () -> liveness(service).equals("DOWN"));

            assertThat(report(service).findings().get(0).detail()).contains("deadlocked");
        } finally {
            other.interrupt();
        }
    }

    private static void lockBoth(Lock outer, Lock inner, CountDownLatch bothHoldOne) {
        outer.lock();
        try {
            bothHoldOne.countDown();
            bothHoldOne.await();
            inner.lockInterruptibly();
            inner.unlock();
        } catch (InterruptedException endOfTest) {
            Thread.currentThread().interrupt();
        } finally {
            outer.unlock();
        }
    }

    private static Duration absence(Service service) {
        return service.bean(KafkaWatchdog.class).history().stream()
                .filter(Departure.class::isInstance)
                .map(it -> ((Departure) it).timeOutOfGroup())
                .findFirst()
                .orElseThrow();
    }

    private static ServiceBuilder manual(
            ServiceBuilder service, AcknowledgingMessageListener<String, String> listener) {
        return service.property("spring.kafka.listener.ack-mode", "manual").listener(listener);
    }
}
