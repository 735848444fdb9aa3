package io.github.kafkawatchdog.scenario.keepalive;

import static io.github.kafkawatchdog.scenario.keepalive.Services.awaitKeptAlive;
import static io.github.kafkawatchdog.scenario.keepalive.Services.awaitOwnership;
import static io.github.kafkawatchdog.scenario.keepalive.Services.inTransactions;
import static io.github.kafkawatchdog.scenario.keepalive.Services.keptAlive;
import static io.github.kafkawatchdog.scenario.keepalive.Services.report;
import static io.github.kafkawatchdog.scenario.keepalive.Services.withAutoCommit;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListener;

/** Members come and go during a long call. Each assignor leaves partition 0 with the first member, and moves 1. */
@SideBySide
class RebalanceTest {

    private final Scenario scenario = new Scenario();
    private final Topic output = scenario.broker().newTopic("output", 1);
    private final LongCall call = new LongCall();
    private final TopicPartition staying = scenario.topic().partition(0);
    private final TopicPartition moving = scenario.topic().partition(1);

    @AfterEach
    void close() {
        call.close();
        scenario.close();
    }

    static Stream<Arguments> protocolsWithAndWithoutTransactions() {
        return Stream.of(Protocol.values())
                .flatMap(protocol -> Stream.of(Arguments.of(protocol, false), Arguments.of(protocol, true)));
    }

    @ParameterizedTest
    @MethodSource("protocolsWithAndWithoutTransactions")
    void aMemberJoinsAndLeavesWhileThePartitionStays(Protocol protocol, boolean transactional) {
        scenario.topic().sendTo(staying.partition(), 5);
        Service first = member(protocol, transactional).start();
        call.awaitStart();

        Service second = member(protocol, transactional).start();
        awaitOwnership(second, moving);
        second.close();
        awaitOwnership(first, staying, moving);
        scenario.topic().sendTo(moving.partition(), 5);
        call.endOncePastTheInterval();

        Findings findings = scenario.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(findings.repeated())
                .isEqualTo(protocol == Protocol.EAGER ? List.of(new RecordId(staying, 1)) : List.of());
        assertThat(first.events(Departure.class)).isEmpty();
        assertEachResultOnce(transactional);
    }

    @ParameterizedTest
    @MethodSource("protocolsWithAndWithoutTransactions")
    void theOldOwnerCommitsNothingWhereThePartitionMoves(Protocol protocol, boolean transactional) {
        scenario.topic().sendTo(moving.partition(), 5);
        Service first = member(protocol, transactional).start();
        call.awaitStart();

        member(protocol, transactional).start();
        scenario.finish();
        call.endOncePastTheInterval();
        // Once it has handled these, the old owner is past its commit.
        scenario.topic().sendTo(staying.partition(), 5);
        Wait.until("the old owner to go on", () -> first.handlings().size() >= 7);

        assertThat(scenario.committed()).containsEntry(moving, 5L);
        Findings findings = scenario.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(findings.repeated()).containsExactly(new RecordId(moving, 1));
        assertThat(first.events(Departure.class)).isEmpty();
        assertEachResultOnce(transactional);
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "COOPERATIVE"})
    void autoCommitPassesOnAllThatIsUnfinished(Protocol protocol) {
        scenario.topic().sendTo(moving.partition(), 5);
        withAutoCommit(member(protocol, false)).start();
        call.awaitStart();

        Service second = withAutoCommit(member(protocol, false)).start();

        scenario.finish().assertSafe();
        assertThat(second.handlings())
                .extracting(handling -> handling.record().offset())
                .endsWith(1L, 2L, 3L, 4L);
    }

    /** With {@code latest}, whoever finds no committed offset skips all that is already there. */
    @ParameterizedTest
    @CsvSource({"EAGER, true", "COOPERATIVE, true", "CONSUMER, true", "COOPERATIVE, false"})
    void aNewPartitionGetsItsFirstPositionCommittedDuringTheCall(Protocol protocol, boolean commitsOnAssignment) {
        Service first = member(protocol, false)
                .consumer("auto.offset.reset", "latest")
                .consumer("metadata.max.age.ms", 200)
                .containerProperties(it -> it.setAssignmentCommitOption(
                        commitsOnAssignment
                                ? ContainerProperties.AssignmentCommitOption.LATEST_ONLY_NO_TX
                                : ContainerProperties.AssignmentCommitOption.NEVER))
                .start();
        Wait.until(
                "the first positions",
                () -> commitsOnAssignment
                        ? scenario.committed().size() == 2
                        : first.container().getAssignedPartitions().size() == 2);
        first.inOneFetch(() -> scenario.topic().sendTo(staying.partition(), 2));

        call.awaitStart();
        awaitKeptAlive(first);

        scenario.broker().admin().createPartitions(Map.of(staying.topic(), NewPartitions.increaseTo(4)));
        Wait.until(
                "the new partitions' first positions",
                () -> scenario.committed().keySet().stream()
                                .filter(it -> it.partition() >= 2)
                                .count()
                        == 2);

        assertThat(scenario.committed()).containsEntry(new TopicPartition(staying.topic(), 3), 0L);
        assertThat(first.handlings()).as("the call still runs").hasSize(1);
    }

    @Test
    void aRecordThatIsLongForEveryMemberCausesNoSpiral() {
        scenario.topic().sendTo(moving.partition(), 2);
        AtomicInteger attempts = new AtomicInteger();
        Supplier<Service> member = () -> keptAlive(scenario)
                .protocol(Protocol.EAGER)
                .onRecord(record -> {
                    boolean slow = record.offset() == 0;
                    attempts.addAndGet(slow ? 1 : 0);
                    scenario.handle(record, slow ? 8000 : 0);
                })
                .start();
        Service first = member.get();
        awaitKeptAlive(first);

        Service second = member.get();

        Findings findings = scenario.finish();
        findings.assertSafe();
        assertThat(findings.evictions()).isEmpty();
        assertThat(attempts).hasValue(2);
        assertThat(second.events(Rebalance.class)).hasSize(1);
    }

    /** The member sends no heartbeat until it polls again, so the session is the limit that counts. */
    @Test
    void aCallThatBeginsWhileACooperativeJoinIsInFlightIsKeptAliveInTime() {
        Service first = patientMember().start();
        awaitOwnership(first, staying, moving);
        try (LongCall slowToJoin = new LongCall()) {
            Service second = patientMember()
                    .containerProperties(
                            container -> container.setMessageListener((MessageListener<String, String>) record -> {
                                slowToJoin.enter();
                                scenario.handle(record, 0);
                            }))
                    .start();
            awaitOwnership(second, moving);
            Wait.until("a stable group", () -> report(first).group().state() == GroupState.STABLE);
            scenario.topic().sendTo(moving.partition(), 1);
            slowToJoin.awaitStart();

            first.container().enforceRebalance();
            Wait.until(
                    "the join to be sent",
                    () -> report(first).group().lastHeartbeat().toMillis() > 1500);
            scenario.topic().sendTo(staying.partition(), 2);
            call.awaitStart();
        }
        call.endOncePastTheInterval();

        scenario.finish().assertClean();
    }

    private ServiceBuilder patientMember() {
        return member(Protocol.COOPERATIVE, false)
                .watchdog("keep-alive", "2m")
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .consumer("max.poll.interval.ms", 30_000)
                .consumer("session.timeout.ms", 4000);
    }

    /** Commits each record, and makes the long call at the first offset 1 that any member meets. */
    @SuppressWarnings("unchecked")
    private ServiceBuilder member(Protocol protocol, boolean transactional) {
        AtomicReference<ApplicationContext> application = new AtomicReference<>();
        ServiceBuilder service = keptAlive(scenario)
                .protocol(protocol)
                .property("spring.kafka.listener.ack-mode", "record")
                .context(application::set)
                .onRecord(record -> {
                    if (transactional) {
                        application.get().getBean(KafkaTemplate.class).send(output.name(), record.value());
                    }
                    if (record.offset() == 1) {
                        call.enter();
                    }
                    scenario.handle(record, 0);
                });
        return transactional ? inTransactions(service) : service;
    }

    private void assertEachResultOnce(boolean transactional) {
        if (transactional) {
            assertThat(output.read()).hasSameSizeAs(scenario.topic().sent()).doesNotHaveDuplicates();
        }
    }
}
