package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.reports;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.retrytopic.RetryTopicConfiguration;
import org.springframework.kafka.retrytopic.RetryTopicConfigurationBuilder;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** Each case stays {@code UP} and silent from start-up to shutdown, for longer than any alarm takes. */
@SideBySide
class NoFalseAlarmsTest {

    /** Past the interval, the session and the window. */
    private static final Duration LONG_ENOUGH = Duration.ofSeconds(9);

    @AutoClose
    final Scenario scenario = new Scenario();

    @ParameterizedTest
    @EnumSource
    void anIdleTopicWithMoreConsumersThanPartitions(Protocol protocol) {
        Service service = start(scenario.service().protocol(protocol).property("spring.kafka.listener.concurrency", 3));

        assertUpFor(LONG_ENOUGH, service);

        assertThat(reports(awaitStable(service, 2))).hasSize(3);
        assertSilentToTheEnd(service);
    }

    @ParameterizedTest
    @EnumSource
    void aFastListenerThroughOrdinaryRebalances(Protocol protocol) {
        Service first = awaitStable(start(scenario.service().protocol(protocol)), 2);
        Service second = start(scenario.service().protocol(protocol));

        assertUpUntil(first, () -> {
            scenario.topic().send(10);
            return !second.handlings().isEmpty();
        });
        assertSilentToTheEnd(second);
        assertUpUntil(first, () -> report(first).group().assignment().size() == 2);

        scenario.finish().assertSafe();
        assertSilentToTheEnd(first);
    }

    /** A classic member sends no heartbeat while it waits for the others to join. */
    @ParameterizedTest
    @EnumSource(names = {"EAGER", "COOPERATIVE"})
    void aRebalanceThatWaitsForAnotherMember(Protocol protocol) {
        Supplier<ServiceBuilder> member =
                () -> scenario.service().protocol(protocol).consumer("max.poll.interval.ms", 60_000);
        try (Hang hang = new Hang()) {
            Service slow = member.get().onRecord(record -> hang.here()).start();
            Service waiting = awaitStable(start(member.get()), 1);
            awaitStable(slow, 1);
            scenario.topic().send(2);
            hang.awaitEntered();
            Service newcomer = start(member.get());

            assertUpFor(LONG_ENOUGH, waiting);
            assertThat(report(newcomer).group().state()).isEqualTo(GroupState.UNJOINED);
            // A cooperative member that gives nothing up shows no sign of the round until it ends.
            assertThat(report(waiting).group().state())
                    .isEqualTo(protocol == Protocol.EAGER ? GroupState.REBALANCING : GroupState.STABLE);
            hang.release();

            awaitEvent(
                    waiting, Rebalance.class, rebalance -> rebalance.duration().toSeconds() >= 6);
            awaitEvent(newcomer, Rebalance.class);
            assertSilentToTheEnd(newcomer);
            assertSilentToTheEnd(waiting);
        }
    }

    @Test
    void aDeliberatePause() {
        Service service =
                awaitStable(start(scenario.service().property("spring.kafka.listener.poll-timeout", "500ms")), 2);
        service.container().pause();
        Wait.until("the pause", service.container()::isContainerPaused);
        scenario.topic().send(600);

        assertUpFor(LONG_ENOUGH, service);
        service.container().pausePartition(scenario.topic().partition(0));
        service.container().resume();
        assertUpFor(Duration.ofSeconds(5), service);

        assertThat(scenario.ledger().handled()).isLessThan(600);
        assertSilentToTheEnd(service);
    }

    @Test
    void aContainerThatIsNotStartedOrWasStopped() {
        Service service = start(scenario.service().property("spring.kafka.listener.auto-startup", false));
        assertUpFor(Duration.ofSeconds(1), service);
        assertThat(reports(service)).isEmpty();

        service.container().start();
        awaitStable(service, 2).container().stop();

        assertUpFor(LONG_ENOUGH, service);
        assertSilentToTheEnd(service);
    }

    @Test
    void aRetryTopicWaitingForItsTime() {
        scenario.broker().createTopic(scenario.topic().name() + "-retry", 2);
        AtomicInteger attempts = new AtomicInteger();
        scenario.topic().send(1);
        Service service = scenario.service()
                .property("spring.kafka.listener.poll-timeout", "500ms")
                .bean(new ThreadPoolTaskScheduler())
                .context(context -> context.registerBean(
                        RetryTopicConfiguration.class,
                        () -> RetryTopicConfigurationBuilder.newInstance()
                                .fixedBackOff(LONG_ENOUGH.toMillis())
                                .maxAttempts(2)
                                .useSingleTopicForSameIntervals()
                                .doNotConfigureDlt()
                                .doNotAutoCreateRetryTopics()
                                .create((KafkaTemplate<?, ?>) context.getBean(KafkaTemplate.class))))
                .onRecord(record -> {
                    if (attempts.incrementAndGet() == 1) {
                        throw new IllegalStateException("downstream is away");
                    }
                })
                .start();

        assertUpUntil(service, () -> attempts.get() == 2);

        assertThat(reports(service)).hasSize(2);
        assertSilentToTheEnd(service);
    }

    @Test
    void aBacklogThatIsDraining() {
        scenario.topic().send(600);
        Service service = scenario.service()
                .consumer("max.poll.records", 150)
                .watchdog("window", "4s")
                .onRecord(record -> scenario.handle(record, 20))
                .start();
        Set<Long> backlogs = new HashSet<>();

        assertUpUntil(service, () -> {
            reports(service).forEach(report -> backlogs.add(report.work().backlog()));
            return scenario.ledger().handled() >= 600;
        });

        assertThat(backlogs).as("it was slow enough to be measured").anyMatch(it -> it != null && it > 150);
        assertSilentToTheEnd(service);
    }

    private Service start(ServiceBuilder service) {
        return service.onRecord(record -> scenario.handle(record, 0)).start();
    }

    private static void assertUpFor(Duration time, Service service) {
        long start = System.nanoTime();
        assertUpUntil(service, () -> System.nanoTime() - start >= time.toNanos());
    }

    private static void assertUpUntil(Service service, BooleanSupplier done) {
        Wait.until("the end of the case", () -> {
            assertThat(service.health()).as(() -> reports(service).toString()).isEqualTo("UP");
            return done.getAsBoolean();
        });
    }

    private static void assertSilentToTheEnd(Service service) {
        service.close();
        assertThat(Logs.containing("client=" + service.name()))
                .anyMatch(line -> line.contains("cause=graceful"))
                .allMatch(line -> line.startsWith("INFO"));
    }
}
