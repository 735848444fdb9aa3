package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.consumers;
import static io.github.kafkawatchdog.scenario.services.Fixtures.evaluate;
import static io.github.kafkawatchdog.scenario.services.Fixtures.watchdog;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.report.Unwatched;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.context.Lifecycle;
import org.springframework.core.task.support.TaskExecutorAdapter;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.config.KafkaStreamsConfiguration;
import org.springframework.kafka.config.KafkaStreamsInfrastructureCustomizer;
import org.springframework.kafka.config.StreamsBuilderFactoryBean;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.event.ConsumerStartedEvent;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;

/** What is not protected is named, with the reason, in health, the endpoint and one log line, while it runs. */
@SideBySide
class LeftAloneTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    private final String id = scenario.group() + "-client";

    @Test
    void aContainerWhoseFactoryIsOutOfReach() {
        ConcurrentMessageListenerContainer<String, String> container = Fixtures.containers(consumers(scenario))
                .createContainer(scenario.topic().name());
        container.setupMessageListener((MessageListener<String, String>) record -> {});
        container.setConcurrency(2);

        Service service = withBean(container).start();

        assertNamedUntilStopped(service, "KafkaWatchdog.protect(factory)", container);
    }

    @Test
    @SuppressWarnings("unchecked")
    void aContainerWithoutAnEventPublisher() {
        scenario.topic().send(10);
        Service service = exposed().property("spring.kafka.client-id", id).start();
        KafkaMessageListenerContainer<String, String> container =
                Fixtures.container(scenario, service.bean(ConsumerFactory.class));

        container.start();
        scenario.finish().assertClean();

        assertNamedUntilStopped(service, "setApplicationEventPublisher", container);
    }

    @Test
    void aConsumerThatItsExecutorHasNoThreadFor() {
        CompletableFuture<Runnable> queued = new CompletableFuture<>();
        Service service = scenario.service()
                .containerProperties(it -> {
                    it.setListenerTaskExecutor(new TaskExecutorAdapter(queued::complete));
                    it.setConsumerStartTimeout(Duration.ZERO);
                })
                .onRecord(record -> {})
                .start();
        KafkaWatchdog watchdog = service.bean(KafkaWatchdog.class);
        assertThat(watchdog.unwatched()).singleElement().matches(it -> it.why().contains("listenerTaskExecutor"));

        new Thread(Wait.result(queued)).start();

        Wait.until(
                "watched",
                () -> watchdog.unwatched().isEmpty() && watchdog.consumers().size() == 1);
    }

    @Test
    void aRegisteredContainerWithNeitherAPublisherNorAFactoryInReach() {
        Service service = exposed().start();
        KafkaListenerEndpointRegistry registry = service.bean(KafkaListenerEndpointRegistry.class);

        registry.registerListenerContainer(
                Fixtures.endpoint(id, scenario, record -> {}), Fixtures.containers(consumers(scenario)), true);

        assertNamedUntilStopped(service, "publishes no events", registry.getListenerContainer(id));
    }

    @Test
    void aContainerThatTheSettingsLeaveOut() {
        scenario.topic().send(10);
        ConsumerFactory<String, String> factory = consumers(scenario);
        KafkaMessageListenerContainer<String, String> container = Fixtures.container(scenario, factory);

        Service service = withBean(container)
                .bean(factory)
                .watchdog("listeners." + id + ".enabled", false)
                .start();
        scenario.finish().assertClean();

        assertNamedUntilStopped(service, "not enabled", container);
    }

    @Test
    void aShareContainer() {
        assumeTrue(ClientSettings.CLIENT_4, "share consumers came with Kafka 4");
        Map<String, Object> config = Fixtures.config(scenario);
        config.remove("auto.offset.reset");
        ContainerProperties properties =
                new ContainerProperties(scenario.topic().name());
        properties.setMessageListener((MessageListener<String, String>) record -> {});
        Lifecycle container = (Lifecycle) evaluate(
                List.of(config, properties),
                "new org.springframework.kafka.listener.ShareKafkaMessageListenerContainer("
                        + "new org.springframework.kafka.core.DefaultShareConsumerFactory(#root[0]), #root[1])");

        assertNamedUntilStopped(withBean(container).start(), "share consumer", container);
    }

    @Test
    void kafkaStreams(@TempDir Path state) {
        StreamsBuilderFactoryBean streams = new StreamsBuilderFactoryBean(new KafkaStreamsConfiguration(Map.of(
                "application.id", scenario.group(),
                "bootstrap.servers", scenario.broker().address(),
                "state.dir", state.toString())));
        streams.setInfrastructureCustomizer(new KafkaStreamsInfrastructureCustomizer() {
            @Override
            public void configureBuilder(StreamsBuilder builder) {
                builder.stream(scenario.topic().name(), Consumed.with(Serdes.String(), Serdes.String()))
                        .foreach((key, value) -> {});
            }
        });

        assertNamedUntilStopped(withBean(streams).start(), "Kafka Streams", streams);
    }

    @Test
    void anObservedContainerIsNamedWithTheWatchedOnes() {
        Service service =
                exposed().watchdog("mode", "observe").onRecord(record -> {}).start();
        Wait.until("started", () -> !service.events(ConsumerStartedEvent.class).isEmpty());

        assertThat(views(service, "consumers"))
                .allSatisfy(view -> assertThat(view)
                        .contains("listener=orders", "dispatch=observed", "dispatchReason=mode is observe"));
        assertThat(Logs.containing(scenario.group()))
                .filteredOn(line -> line.contains("Only observed"))
                .hasSize(1);
    }

    private ServiceBuilder exposed() {
        return scenario.service()
                .property("spring.jmx.enabled", true)
                .property("management.endpoints.jmx.exposure.include", "*");
    }

    @SuppressWarnings("unchecked")
    private <T> ServiceBuilder withBean(T bean) {
        return exposed().context(context -> context.registerBean(id, (Class<T>) bean.getClass(), () -> bean));
    }

    private static List<String> views(Service service, String section) {
        return Stream.of(
                        evaluate(
                                service.context().getBean("kafkaWatchdogHealthIndicator"),
                                "health().details['" + section + "']"),
                        evaluate(service.context().getBean("kafkaWatchdogEndpoint"), "read()['" + section + "']"))
                .map(String::valueOf)
                .toList();
    }

    private void assertNamedUntilStopped(Service service, String why, Lifecycle consumer) {
        try {
            Wait.until("named", () -> !watchdog(service).unwatched().isEmpty());
            assertThat(watchdog(service).unwatched())
                    .extracting(Unwatched::listener)
                    .containsExactly(id);
            assertThat(views(service, "unwatched"))
                    .allSatisfy(view -> assertThat(view).contains(id, why));
            assertThat(watchdog(service).consumers()).isEmpty();
            assertThat(service.health()).isEqualTo("UP");
        } finally {
            consumer.stop();
        }
        Wait.until("forgotten", () -> watchdog(service).unwatched().isEmpty());
        assertThat(Logs.containing(id))
                .singleElement()
                .asString()
                .startsWith("WARN")
                .contains("Not watched", why);
    }
}
