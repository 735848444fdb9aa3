package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.actuator;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitEvent;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.report;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.InstanceOfAssertFactories.MAP;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.GroupState;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.MemberDescription;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.springframework.boot.json.JsonParserFactory;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;

@SideBySide
class EndpointTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    @Test
    @SuppressWarnings("unchecked")
    void showsAHungConsumerWhileTheBrokerIsAwayAndNoSecrets() {
        try (Hang hang = new Hang()) {
            Service service = scenario.service()
                    .web()
                    .property("management.endpoint.health.show-details", "always")
                    .consumer("ssl.key.password", "secret-password")
                    .onRecord(record -> hang.here())
                    .start();
            service.bean(KafkaTemplate.class).send(scenario.topic().name(), 1, "secret-key", "secret-value");
            awaitEvent(service, Departure.class);
            service.network().sever();

            String page = actuator(service, "kafkawatchdog").body();
            String health = actuator(service, "health").body();
            String detail = actuator(service, "kafkawatchdog/orders").body();

            assertThat(page + detail + health + Logs.containing(scenario.group()))
                    .doesNotContain("secret");
            assertThat(health).contains("\"problem\":\"past-limit\"", "\"warnAtMs\":2400", "\"limitMs\":4000");
            Map<String, Object> json = JsonParserFactory.getJsonParser().parseMap(page);
            Map<String, Object> consumer = ((List<Map<String, Object>>) json.get("consumers")).get(0);
            assertThat(consumer)
                    .containsEntry("status", "DOWN")
                    .containsEntry("phase", "listener")
                    .containsEntry("record", scenario.topic().partition(1) + "@0");
            assertThat(consumer.get("coordinator")).asInstanceOf(MAP).containsEntry("state", "evicted");
            assertThat(consumer.get("settings"))
                    .asInstanceOf(MAP)
                    .containsEntry("budget", "1.6s")
                    .containsEntry("max.poll.interval.ms", "4000");
            assertThat((List<Map<String, Object>>) json.get("history"))
                    .extracting(event -> event.get("type"))
                    .containsExactly("rebalance", "warning", "departure");

            assertThat(page).startsWith("{\"listeners\":[{\"listener\":\"orders\",\"status\":\"DOWN\",\"summary\":");
            assertThat(JsonPath.<String>read(page, "listeners[0].summary"))
                    .contains("orders", "max.poll.interval.ms")
                    .doesNotContain("gap=");
            Map<String, Object> problem =
                    JsonPath.read(health, "components.kafkaWatchdog.details.consumers[0].problems[0]");
            assertThat(List.of(problem, JsonPath.read(page, "listeners[0]"), JsonPath.read(detail, "$")))
                    .allSatisfy(shown -> assertThat(shown)
                            .containsEntry("record", scenario.topic().partition(1) + "@0")
                            .containsEntry("phase", "listener")
                            .containsEntry(
                                    "advice", report(service).findings().get(0).advice())
                            .containsEntry("runbook", "docs/runbook.md#past-limit"));
            assertThat(JsonPath.<List<String>>read(page, "history[1].stack"))
                    .anyMatch(frame -> frame.contains(Hang.class.getName() + ".here"))
                    .hasSizeLessThan(JsonPath.<List<String>>read(detail, "history[1].stack")
                            .size());
        }
    }

    @Test
    void aLineBreakInAListenerOrGroupIdStaysOnOneLogLine() {
        Service service = scenario.service()
                .property("spring.kafka.consumer.group-id", scenario.group() + "\nERROR group")
                .bean(new TwoLineId())
                .start();
        awaitEvent(service, Rebalance.class);
        service.close();

        assertThat(Logs.containing(scenario.group()))
                .hasSizeGreaterThanOrEqualTo(3)
                .allSatisfy(line -> assertThat(line)
                        .hasLineCount(1)
                        .contains("listener=orders\\r\\nERROR listener", "\\nERROR group"));
    }

    static class TwoLineId {

        @KafkaListener(id = "orders\r\nERROR listener", idIsGroup = false, topics = "${topic}")
        void receive(String order) {}
    }

    @ParameterizedTest
    @EnumSource
    void theCoordinatorIsShownAsTheBrokerSeesIt(Protocol protocol) {
        scenario.topic().send(4);
        Service service = scenario.service()
                .protocol(protocol)
                .onRecord(record -> scenario.handle(record, 0))
                .start();
        scenario.finish();
        Wait.until("a commit", () -> report(service).commits().count() > 0);

        ConsumerReport report = report(service);
        MemberDescription member = Wait.result(scenario.broker()
                        .admin()
                        .describeConsumerGroups(List.of(scenario.group()))
                        .all())
                .get(scenario.group())
                .members()
                .iterator()
                .next();
        assertThat(report.id().client()).isEqualTo(member.clientId());
        assertThat(report.group().state()).isEqualTo(GroupState.STABLE);
        assertThat(report.group().protocol()).isEqualToIgnoringCase(protocol.name());
        assertThat(report.group().memberId()).isEqualTo(member.consumerId());
        assertThat(report.group().generation()).isPositive();
        assertThat(report.group().assignment())
                .hasSameElementsAs(member.assignment().topicPartitions());
        assertThat(report.group().lastHeartbeat()).isLessThan(Duration.ofSeconds(6));
        assertThat(report.commits().lastLatency()).isPositive();
        Rebalance first = awaitEvent(service, Rebalance.class);
        assertThat(first.trigger()).isEqualTo("first join");
        assertThat(first.duration()).isPositive();
    }

    @Test
    void aCommitThatTimesOutIsCountedAsRetriable() {
        try (Hang hang = new Hang()) {
            scenario.topic().send(1);
            Service service = scenario.service()
                    .containerProperties(it -> it.setSyncCommitTimeout(Duration.ofSeconds(1)))
                    .onRecord(record -> hang.here())
                    .start();
            hang.awaitEntered();
            service.network().freeze();
            hang.release();

            Wait.until("the failure", () -> service.metric("kafka_watchdog_commit_failures_total") > 0);

            assertThat(report(service).commits().failures()).containsOnlyKeys(CommitFailure.RETRIABLE);
        }
    }
}
