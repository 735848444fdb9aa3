package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.EVICTING_LOAD;
import static io.github.kafkawatchdog.scenario.services.Fixtures.assertProtected;
import static io.github.kafkawatchdog.scenario.services.Fixtures.watchdog;
import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.mock;
import static org.mockito.Mockito.verify;
import static org.mockito.Mockito.when;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.autoconfigure.KafkaWatchdogAutoConfiguration;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.mock.MockConsumerFactory;

/** The set-ups that users test their own listeners with. */
@SideBySide
class UserTestsTest {

    private static final TopicPartition PARTITION = new TopicPartition("mocked", 0);

    @AutoClose
    final Scenario scenario = new Scenario();

    @SuppressWarnings("deprecation") // the only constructor on client 3.9
    private final MockConsumer<String, String> client = new MockConsumer<>(OffsetResetStrategy.EARLIEST);

    @Test
    void aMockConsumerFactory() {
        assertDelivers(new MockConsumerFactory<>(() -> client), 0);
    }

    @Test
    @SuppressWarnings("unchecked")
    void aMockitoFactory() {
        ConsumerFactory<String, String> factory = mock(ConsumerFactory.class);
        when(factory.createConsumer(any(), any(), any(), any())).thenReturn(client);

        assertDelivers(factory, 0);

        verify(factory).createConsumer(any(), any(), any(), any());
    }

    @Test
    void aMockConsumerFromARealFactory() {
        assertDelivers(
                new DefaultKafkaConsumerFactory<>(Map.of()) {
                    @Override
                    protected Consumer<String, String> createRawConsumer(Map<String, Object> config) {
                        return client;
                    }
                },
                1);
    }

    private void assertDelivers(ConsumerFactory<String, String> factory, int watched) {
        client.updateBeginningOffsets(Map.of(PARTITION, 0L));
        client.schedulePollTask(() -> {
            client.rebalance(List.of(PARTITION));
            List.of(0, 1, 2).forEach(n -> client.addRecord(new ConsumerRecord<>("mocked", 0, n, null, "v" + n)));
        });
        Queue<String> received = new ConcurrentLinkedQueue<>();
        ContainerProperties properties = new ContainerProperties("mocked");
        properties.setGroupId("mocked");
        properties.setMessageListener((MessageListener<String, String>) record -> received.add(record.value()));

        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurations.of(KafkaWatchdogAutoConfiguration.class))
                .withBean(ConsumerFactory.class, () -> factory)
                .withBean(
                        KafkaMessageListenerContainer.class,
                        () -> new KafkaMessageListenerContainer<>(factory, properties))
                .run(context -> {
                    Wait.until("received", () -> received.size() == 3);
                    assertThat(context.getBean(ConsumerFactory.class)).isSameAs(factory);
                    assertThat(context.getBean(KafkaWatchdog.class).consumers()).hasSize(watched);
                });

        assertThat(received).containsExactly("v0", "v1", "v2");
        assertThat(client.closed()).isTrue();
    }

    @Test
    void lazyInitialization() {
        scenario.topic().send(EVICTING_LOAD);
        ConsumerFactory<String, String> factory = Fixtures.consumers(scenario);

        Service service = scenario.service()
                .property("spring.main.lazy-initialization", true)
                .context(context -> context.registerBean(ConsumerFactory.class, () -> factory))
                .context(context -> context.registerBean(
                        "lazy",
                        KafkaMessageListenerContainer.class,
                        () -> Fixtures.container(scenario, Fixtures.beanOf(context))))
                .start();

        assertProtected(scenario, service, "lazy", Dispatch.CUT);
        assertThat(service.metric("kafka_watchdog_cuts_total")).isPositive();
    }

    @Test
    void contextsThatShareAFactoryKeepTheirOwnConsumers() {
        ConsumerFactory<String, String> shared = Fixtures.consumers(scenario);
        Service first = scenario.service()
                .bean(shared)
                .watchdog("mode", "observe")
                .onRecord(record -> {})
                .start();
        Service second = scenario.service()
                .bean(shared)
                .onRecord(record -> scenario.handle(record, 20))
                .start();
        assertThat(Fixtures.report(first, "orders").work().dispatch()).isEqualTo(Dispatch.OBSERVED);

        first.close();
        second.container().stop();
        scenario.topic().send(EVICTING_LOAD);
        second.container().start();

        assertProtected(scenario, second, "orders", Dispatch.CUT);
    }

    @Test
    void aChildContextsConsumersShowInItsParentsHealth() {
        scenario.topic().send(10);
        Service parent = scenario.service().start();

        Service child = scenario.service()
                .context(context -> context.setParent(parent.context()))
                .context(context -> context.registerBean(
                        "childs",
                        KafkaMessageListenerContainer.class,
                        () -> Fixtures.container(scenario, Fixtures.beanOf(context))))
                .start();

        assertProtected(scenario, child, "childs", Dispatch.CUT);
        assertThat(watchdog(parent).consumers()).hasSize(1);
        assertThat(watchdog(parent).unwatched()).isEmpty();
        child.bean(KafkaMessageListenerContainer.class).stopAbnormally(() -> {});
        Wait.until("the parent to be down", () -> parent.health().equals("DOWN"));
        child.close();
        assertThat(parent.health()).isEqualTo("UP");
    }
}
