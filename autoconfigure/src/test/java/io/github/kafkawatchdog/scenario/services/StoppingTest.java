package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.report;
import static io.github.kafkawatchdog.scenario.services.Fixtures.watchdog;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.Warning;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Problem;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.event.ConsumerStartedEvent;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;

/** When a stopped container counts as dead, and for how long. */
@SideBySide
class StoppingTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @AutoClose("shutdownNow")
    final ExecutorService pool = Executors.newCachedThreadPool();

    private final CompletableFuture<Void> released = new CompletableFuture<>();

    @ParameterizedTest(name = "pooled thread: {0}")
    @ValueSource(booleans = {false, true})
    void aRequestedStopWhoseLastCommitFailsIsNoDeath(boolean pooled) {
        Service service = evictedInACall(pooled);
        CompletableFuture<Void> stopped = new CompletableFuture<>();

        service.container().stop(() -> stopped.complete(null));
        released.complete(null);
        Wait.result(stopped);

        assertThat(service.events(ConsumerStoppedEvent.class))
                .as("the container's own word")
                .isEmpty();
        assertThat(service.health()).isEqualTo("UP");
        assertThat(service.scrape()).doesNotContain("kafka_watchdog_poll_gap");
        assertThat(service.metric("kafka_watchdog_departures_total", "cause=poll-timeout"))
                .isOne();
        assertThat(watchdog(service).history())
                .noneMatch(event -> event instanceof Warning warning && warning.problem() == Problem.DEAD);
    }

    @Test
    void anAbnormalStopWhoseLastCommitFailsIsADeath() {
        Service service = evictedInACall(true);

        service.container().stopAbnormally(() -> {});
        released.complete(null);

        Wait.until("dead", () -> isDead(report(service, "orders")));
        assertThat(service.events(ConsumerStoppedEvent.class)).isEmpty();
    }

    private Service evictedInACall(boolean pooled) {
        scenario.topic().send(1);
        Service service = scenario.service()
                .containerProperties(it -> it.setListenerTaskExecutor(pooled ? new TaskExecutorAdapter(pool) : null))
                .onRecord(record -> {
                    scenario.handle(record, 0);
                    Wait.result(released);
                })
                .start();
        scenario.awaitHandled(1);
        Wait.until(
                "evicted",
                () -> scenario.members() == 0
                        && !service.events(Departure.class).isEmpty());
        return service;
    }

    @Test
    void aDeadContainerIsForgottenOnceItIsUnregistered() {
        Service service = scenario.service().onRecord(record -> {}).start();
        kill(service, service.container());

        service.bean(KafkaListenerEndpointRegistry.class).unregisterListenerContainer("orders");

        Wait.until("forgotten", () -> watchdog(service).consumers().isEmpty());
        assertThat(service.health()).isEqualTo("UP");
    }

    @Test
    void aDeadContainerIsForgottenOnceItsBeanIsRemoved() {
        ConsumerFactory<String, String> factory = Fixtures.consumers(scenario);
        Service service = scenario.service()
                .bean(factory)
                .context(context -> context.registerBean(
                        "orders", KafkaMessageListenerContainer.class, () -> Fixtures.container(scenario, factory)))
                .start();
        kill(service, service.bean(KafkaMessageListenerContainer.class));

        ((GenericApplicationContext) service.context()).removeBeanDefinition("orders");

        Wait.until("forgotten", () -> watchdog(service).consumers().isEmpty());
    }

    @Test
    void aRestartWithFewerConsumersReplacesAllOfTheDead() {
        Service service = scenario.service()
                .container(container -> container.setConcurrency(2))
                .onRecord(record -> {})
                .start();
        Wait.until("two consumers", () -> watchdog(service).consumers().size() == 2);
        kill(service, service.container());

        ((ConcurrentMessageListenerContainer<?, ?>) service.container()).setConcurrency(1);
        service.container().start();

        Wait.until("one, alive", () -> !isDead(report(service, "orders")));
    }

    @Test
    void aRestartInAnotherGroupReplacesTheDeadAndKeepsItsClientTag() {
        Service service = scenario.service().onRecord(record -> {}).start();
        kill(service, service.container());

        service.container().getContainerProperties().setGroupId(scenario.group() + "-b");
        service.container().start();

        Wait.until("one, alive", () -> !isDead(report(service, "orders")));
        kill(service, service.container());
        service.container().start();
        Wait.until("one, alive", () -> !isDead(report(service, "orders")));
        assertThat(service.scrape()).contains("kafka_watchdog_poll_gap_ratio").doesNotContain("#2");
    }

    @Test
    void aTwinThatWasAlreadyRunningDoesNotReplaceTheDead() {
        Service service = scenario.service().start();
        List<MessageListenerContainer> twins = new ArrayList<>();
        for (int i = 0; i < 2; i++) {
            twins.add(service.bean(KafkaListenerContainerFactory.class)
                    .createContainer(scenario.topic().name()));
            twins.get(i).setupMessageListener((MessageListener<String, String>) record -> {});
            twins.get(i).start();
        }
        CompletableFuture<Void> stopped = new CompletableFuture<>();

        twins.get(0).stopAbnormally(() -> stopped.complete(null));
        Wait.result(stopped);
        twins.get(1).stop();

        assertThat(watchdog(service).consumers()).singleElement().matches(StoppingTest::isDead);
    }

    @Test
    void aNamesakeOnAnotherTopicDoesNotReplaceTheDead() {
        Service service = scenario.service().onRecord(record -> {}).start();
        kill(service, service.container());
        ConcurrentMessageListenerContainer<?, ?> namesake =
                (ConcurrentMessageListenerContainer<?, ?>) service.bean(KafkaListenerContainerFactory.class)
                        .createContainer(scenario.addTopic("-b", 1).name());
        namesake.setBeanName("orders");
        namesake.setupMessageListener((MessageListener<String, String>) record -> {});

        namesake.start();
        Wait.until(
                "it has started",
                () -> service.events(ConsumerStartedEvent.class).size() == 2);
        namesake.stop();

        assertThat(watchdog(service).consumers()).singleElement().matches(StoppingTest::isDead);
    }

    private static void kill(Service service, MessageListenerContainer container) {
        Wait.until("running", () -> !service.events(ConsumerStartedEvent.class).isEmpty());
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        container.stopAbnormally(() -> stopped.complete(null));
        Wait.result(stopped);
        assertThat(watchdog(service).consumers()).isNotEmpty().allMatch(StoppingTest::isDead);
        assertThat(service.health()).isEqualTo("DOWN");
    }

    private static boolean isDead(ConsumerReport report) {
        return report.findings().stream().anyMatch(it -> it.problem() == Problem.DEAD);
    }
}
