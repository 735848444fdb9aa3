package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitHealth;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitHeartbeats;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.liveness;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import org.apache.kafka.clients.admin.RemoveMembersFromConsumerGroupOptions;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each cause of departure, brought about for real under each protocol. */
@SideBySide
class CausesTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @ParameterizedTest
    @EnumSource
    void aHungListenerIsAPollTimeout(Protocol protocol) {
        try (Hang hang = new Hang()) {
            scenario.topic().send(5);
            Service service = scenario.service()
                    .protocol(protocol)
                    .watchdog("mode", "observe")
                    .onRecord(record -> {
                        if (record.offset() == 2) {
                            hang.here();
                        }
                        scenario.handle(record, 0);
                    })
                    .start();

            Departure departure = awaitEvent(service, Departure.class);
            assertThat(report(service).group().state()).isEqualTo(GroupState.EVICTED);
            // For longer than a session, so that the silence which follows the leave could be mistaken for its cause.
            Wait.until("a long absence", () -> report(service).gap().current().toSeconds() >= 11);
            assertThat(scenario.members()).isZero();
            hang.release();
            Rebalance back = awaitReturn(service);

            assertOnly(Cause.POLL_TIMEOUT, service);
            assertThat(departure.evidence()).contains("max.poll.interval.ms of 4s", "phase listener");
            assertThat(departure.advice()).doesNotContain("session");
            assertThat(departure.partitions()).isEqualTo(scenario.topic().partitions());
            assertThat(departure.uncommitted()).isGreaterThanOrEqualTo(3);
            assertThat(back.trigger()).isEqualTo("return after poll-timeout");
            assertThat(back.timeOutOfGroup()).isGreaterThanOrEqualTo(Duration.ofSeconds(7));
            // The newer client commits as a non-member, which the broker accepts while the group is empty.
            assertThat(service.metric("kafka_watchdog_commit_failures_total", "kind=generation-lost") > 0)
                    .isEqualTo(protocol != Protocol.CONSUMER);
            scenario.finish().assertSafe();
            assertThat(service.events(Warning.class))
                    .extracting(Warning::problem)
                    .containsExactly(Problem.SLOW_GAP);
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aRelayThatStopsForwardingIsASessionTimeout(Protocol protocol) {
        Service service = joined(scenario.service().protocol(protocol).consumer("max.poll.interval.ms", 60_000));
        awaitHeartbeats(service);

        service.network().freeze();
        awaitWarning(service, Problem.UNREACHABLE);
        assertThat(service.health()).isEqualTo("DEGRADED");
        assertThat(liveness(service)).isEqualTo("UP");
        Wait.until("the broker to expel it", () -> scenario.members() == 0);
        service.network().restore();
        awaitReturn(service);

        Departure departure = assertOnly(Cause.SESSION_TIMEOUT, service);
        assertThat(departure.evidence()).contains("no heartbeat was answered", "the process kept running");
        assertThat(departure.advice())
                .contains(
                        protocol == Protocol.CONSUMER
                                ? "group.consumer.session.timeout.ms"
                                : "raise session.timeout.ms");
        awaitHealth(service, "UP");
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "COOPERATIVE"})
    void aTwinFencesTheClassicMember(Protocol protocol) {
        Service first = joined(twin(protocol));

        Service second = joined(twin(protocol));

        assertDeadOf(Cause.FENCED, first);
        assertThat(second.events(Departure.class)).isEmpty();
    }

    @Test
    void aTwinIsRefusedUnderTheConsumerProtocol() {
        Service first = joined(twin(Protocol.CONSUMER));

        Service second = twin(Protocol.CONSUMER).onRecord(record -> {}).start();

        assertDeadOf(Cause.REFUSED, second);
        assertThat(first.events(Departure.class)).isEmpty();
        assertThat(first.health()).isEqualTo("UP");
    }

    @ParameterizedTest
    @EnumSource
    void aStopIsGraceful(Protocol protocol) {
        scenario.topic().send(3);
        Service service = joined(scenario.service().protocol(protocol));
        scenario.finish();

        service.container().stop();

        Departure departure = assertOnly(Cause.GRACEFUL, service);
        assertThat(departure.partitions()).isEqualTo(scenario.topic().partitions());
        assertThat(departure.uncommitted()).isZero();
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aRemovalByAnAdministratorIsNotGuessedAt(Protocol protocol) {
        assumeTrue(protocol != Protocol.CONSUMER || ClientSettings.CLIENT_4, "Kafka 3.9 cannot remove such a member");
        Service service = joined(twin(protocol));
        awaitHeartbeats(service);

        Wait.result(scenario.broker()
                .admin()
                .removeMembersFromConsumerGroup(scenario.group(), new RemoveMembersFromConsumerGroupOptions())
                .all());

        assertThat(assertOnly(Cause.UNKNOWN, service).evidence()).contains("no gap passed its limit");
    }

    private ServiceBuilder twin(Protocol protocol) {
        return scenario.service().protocol(protocol).consumer("group.instance.id", "pod-0");
    }

    private Service joined(ServiceBuilder service) {
        return awaitStable(
                service.onRecord(record -> scenario.handle(record, 0)).start(), 1);
    }

    private static Rebalance awaitReturn(Service service) {
        return awaitEvent(service, Rebalance.class, rebalance -> rebalance.timeOutOfGroup() != null);
    }

    private void assertDeadOf(Cause cause, Service service) {
        assertThat(assertOnly(cause, service).advice()).contains("its own group.instance.id");
        assertThat(awaitWarning(service, Problem.DEAD).detail()).contains(cause.label(), "group.instance.id");
        assertThat(service.health()).isEqualTo("DOWN");
        assertThat(liveness(service)).isEqualTo("UP");
    }

    /** One departure is one event, one count and one log line. */
    private static Departure assertOnly(Cause cause, Service service) {
        Departure departure = awaitEvent(service, Departure.class);
        assertThat(service.events(Departure.class))
                .extracting(Departure::cause)
                .as("%s", departure)
                .containsExactly(cause);
        assertThat(service.metric("kafka_watchdog_departures_total")).isOne();
        assertThat(service.metric("kafka_watchdog_departures_total", "cause=" + cause.label()))
                .isOne();
        assertThat(Logs.containing("Left the group: " + departure.consumer()))
                .singleElement()
                .asString()
                .contains("cause=" + cause.label(), "out-of-group=", "partitions=", "uncommitted=", "evidence=");
        return departure;
    }
}
