package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitWarning;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Recovery;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.Finding;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.acl.AccessControlEntry;
import org.apache.kafka.common.acl.AclBinding;
import org.apache.kafka.common.acl.AclOperation;
import org.apache.kafka.common.acl.AclPermissionType;
import org.apache.kafka.common.resource.PatternType;
import org.apache.kafka.common.resource.ResourcePattern;
import org.apache.kafka.common.resource.ResourceType;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.kafka.core.KafkaTemplate;

/** What the broker does to a consumer is named for what it is, and is not blamed on the listener or the network. */
@SideBySide
class BrokerFaultsTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aTransactionThatTimesOut(boolean stopWhenFenced) {
        try (Broker broker = Broker.startPrivate(
                        Map.of("transaction.abort.timed.out.transaction.cleanup.interval.ms", "500"));
                Scenario own = new Scenario(broker, 1)) {
            Topic output = broker.newTopic("output", 1);
            AtomicReference<Service> started = new AtomicReference<>();
            AtomicBoolean slow = new AtomicBoolean(true);
            Service service = own.service()
                    .consumer("max.poll.interval.ms", 60_000)
                    .property("spring.kafka.producer.transaction-id-prefix", own.group())
                    .property("spring.kafka.producer.properties[transaction.timeout.ms]", 3000)
                    .containerProperties(it -> it.setStopContainerWhenFenced(stopWhenFenced))
                    .onRecord(record -> {
                        send(started.get(), output);
                        own.handle(record, slow.getAndSet(false) ? 7000 : 0);
                    })
                    .start();
            started.set(service);
            own.topic().send(1);

            Warning warning = awaitWarning(service, Problem.SLOW_GAP);
            assertThat(warning.inHand()).isEqualTo(new InHand(own.topic().name(), 0, 0, 1));
            assertThat(warning.detail()).containsPattern("for [12][0-9.]*s of the 3s .*transaction.timeout.ms");
            assertThat(warning.advice()).contains("transaction.timeout.ms");
            Wait.until(
                    "the expiry",
                    () -> !lines(own, "outlasted transaction.timeout.ms=3000").isEmpty());

            if (stopWhenFenced) {
                assertThat(awaitWarning(service, Problem.DEAD).detail())
                        .contains("transaction.timeout.ms=3000")
                        .doesNotContain("another instance");
                assertThat(awaitEvent(service, Departure.class).evidence()).contains("transaction.timeout.ms=3000");
            } else {
                awaitEvent(service, Recovery.class);
                assertThat(service.events(Departure.class)).isEmpty();
            }
        }
    }

    @ParameterizedTest
    @EnumSource(names = {"EAGER", "CONSUMER"})
    void aTopicThatIsDeletedDuringSlowWork(Protocol protocol) {
        String topic = scenario.topic().name();
        scenario.topic().send(300);
        Service service = scenario.service()
                .protocol(protocol)
                .consumer("default.api.timeout.ms", 6000)
                .onRecord(record -> scenario.handle(record, 50))
                .start();
        scenario.awaitHandled(10);

        Wait.result(scenario.broker().admin().deleteTopics(List.of(topic)).all());

        Wait.until(
                "the diagnosis",
                () -> !lines(scenario, "Topic " + topic + " no longer exists").isEmpty());
        assertThat(service.events(Warning.class))
                .allSatisfy(warning -> assertThat(warning.advice()).contains(topic, "deleted"));
        assertThat(service.events(Departure.class))
                .allSatisfy(departure -> assertThat(departure.advice()).contains(topic, "deleted"));
    }

    @ParameterizedTest
    @EnumSource(names = {"TOPIC", "GROUP"})
    void aRightThatIsMissingWhileSpringRetries(ResourceType resource) {
        Map<String, String> withAcls = Map.of(
                "authorizer.class.name", "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
                "allow.everyone.if.no.acl.found", "true");
        try (Broker broker = Broker.startPrivate(withAcls);
                Scenario own = new Scenario(broker, 1)) {
            String name = resource == ResourceType.TOPIC ? own.topic().name() : own.group();
            own.topic().send(3);
            AclBinding denial = new AclBinding(
                    new ResourcePattern(resource, name, PatternType.LITERAL),
                    new AccessControlEntry("User:ANONYMOUS", "*", AclOperation.READ, AclPermissionType.DENY));
            Wait.result(broker.admin().createAcls(List.of(denial)).all());
            Wait.until(
                    "the ACL",
                    () -> !Wait.result(broker.admin()
                                    .describeAcls(denial.toFilter())
                                    .values())
                            .isEmpty());
            // The pause between attempts is longer than warn-at, and is no slow call.
            Service service = own.service()
                    .property("spring.kafka.listener.auth-exception-retry-interval", "3s")
                    .consumer("metadata.max.age.ms", 9000)
                    .property("spring.kafka.listener.poll-timeout", "500ms")
                    .onRecord(record -> own.handle(record, 0))
                    .start();

            Warning warning = awaitWarning(service, Problem.STALLED);
            long since = System.nanoTime();
            Wait.until("longer than a session", () -> {
                assertThat(report(service).findings())
                        .extracting(Finding::problem)
                        .containsExactly(Problem.STALLED);
                return System.nanoTime() - since > Duration.ofSeconds(7).toNanos();
            });
            Wait.result(broker.admin().deleteAcls(List.of(denial.toFilter())).all());

            assertThat(warning.advice()).contains("READ on " + resource.name().toLowerCase(Locale.ROOT) + " " + name);
            own.finish().assertClean();
            awaitEvent(service, Recovery.class);
            assertThat(service.events(Warning.class)).containsExactly(warning);
        }
    }

    @ParameterizedTest
    @CsvSource({"earliest, EAGER, 44", "latest, EAGER, 59", "earliest, CONSUMER, 44", "latest, CONSUMER, 59"})
    void retentionThatPassesTheCommittedOffset(String reset, Protocol protocol, int lastSkipped) {
        TopicPartition partition = scenario.topic().partition(0);
        scenario.topic().send(60);
        Wait.result(scenario.broker()
                .admin()
                .alterConsumerGroupOffsets(scenario.group(), Map.of(partition, new OffsetAndMetadata(10)))
                .all());
        deleteBefore(45);

        Service service = scenario.service()
                .protocol(protocol)
                .property("spring.kafka.consumer.auto-offset-reset", reset)
                .property("spring.kafka.listener.poll-timeout", "500ms")
                .onRecord(record -> {})
                .start();

        assertThat(awaitWarning(service, Problem.FALLING_BEHIND).detail())
                .contains("offsets 10 to " + lastSkipped + " of " + partition);
    }

    @Test
    void retentionThatPassesARunningConsumer() {
        scenario.topic().send(10);
        Service service = scenario.service()
                .property("spring.kafka.listener.poll-timeout", "200ms")
                .consumer("max.partition.fetch.bytes", 1)
                .onRecord(record -> scenario.handle(record, 0))
                .start();
        scenario.finish();
        service.container().pause();
        Wait.until("the pause", service.container()::isContainerPaused);
        // A fetch that was in flight at the pause may still bring the first of these.
        scenario.topic().send(1);
        scenario.topic().send(49);
        deleteBefore(45);

        service.container().resume();

        Warning warning = awaitWarning(service, Problem.FALLING_BEHIND);
        scenario.awaitHandled(25);
        long firstSkipped = scenario.ledger().handlings().stream()
                .filter(it -> it.record().offset() < 45)
                .count();
        assertThat(warning.detail())
                .contains("offsets " + firstSkipped + " to 44 of "
                        + scenario.topic().partition(0));
    }

    private void deleteBefore(long offset) {
        Wait.result(scenario.broker()
                .admin()
                .deleteRecords(Map.of(scenario.topic().partition(0), RecordsToDelete.beforeOffset(offset)))
                .all());
    }

    @SuppressWarnings("unchecked")
    private static void send(Service service, Topic output) {
        Wait.result(service.bean(KafkaTemplate.class).send(output.name(), "result"));
    }

    private static List<String> lines(Scenario scenario, String text) {
        return Logs.containing(scenario.group()).stream()
                .filter(line -> line.contains(text))
                .toList();
    }
}
