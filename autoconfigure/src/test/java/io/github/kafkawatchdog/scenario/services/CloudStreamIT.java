package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.EVICTING_LOAD;
import static io.github.kafkawatchdog.scenario.services.Fixtures.assertProtected;
import static io.github.kafkawatchdog.scenario.services.Fixtures.report;
import static io.github.kafkawatchdog.scenario.services.Fixtures.watchdog;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.report.Condition;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Handling;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.cloud.stream.binder.kafka.config.ClientFactoryCustomizer;
import org.springframework.context.annotation.Bean;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.event.ConsumerStartedEvent;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.messaging.Message;

/** Cloud Stream's Kafka binder. In a JVM of its own, since its jars change the defaults of every Boot application. */
@SideBySide
class CloudStreamIT {

    private static final String STREAM = "spring.cloud.stream.";

    @AutoClose
    final Scenario scenario = new Scenario();

    record Functions(Scenario scenario) {

        @Bean
        Consumer<Message<String>> one() {
            return message -> handle(
                    message.getHeaders().get(KafkaHeaders.RECEIVED_PARTITION, Integer.class),
                    message.getHeaders().get(KafkaHeaders.OFFSET, Long.class));
        }

        /** The type must fit the values, read as JSON: Cloud Stream silently drops what it cannot convert. */
        @Bean
        @SuppressWarnings("unchecked")
        Consumer<Message<List<Integer>>> many() {
            return message -> {
                List<Integer> partitions = message.getHeaders().get(KafkaHeaders.RECEIVED_PARTITION, List.class);
                List<Long> offsets = message.getHeaders().get(KafkaHeaders.OFFSET, List.class);
                IntStream.range(0, offsets.size()).forEach(i -> handle(partitions.get(i), offsets.get(i)));
            };
        }

        private void handle(int partition, long offset) {
            scenario.handle(new ConsumerRecord<>(scenario.topic().name(), partition, offset, null, null), 20);
        }
    }

    @Test
    void theDefaultBinderBesideTheUsersCustomizer() {
        scenario.topic().send(EVICTING_LOAD);
        AtomicInteger customized = new AtomicInteger();
        ClientFactoryCustomizer users = new ClientFactoryCustomizer() {
            @Override
            public void configure(ConsumerFactory<?, ?> factory) {
                factory.addPostProcessor(client -> {
                    customized.incrementAndGet();
                    return client;
                });
            }
        };

        Service service = bound("one").bean(users).start();

        assertProtected(scenario, service, scenario.topic().name(), Dispatch.CUT);
        assertThat(customized).hasPositiveValue();
    }

    @Test
    void aBatchBindingOnABinderWithItsOwnEnvironment() {
        scenario.topic().send(EVICTING_LOAD);

        Service service = onBinder(bound("many"), "many", scenario.broker(), 4000)
                .property(STREAM + "bindings.many-in-0.consumer.batch-mode", true)
                .watchdog("listeners." + scenario.topic().name() + ".warn-at", "3s")
                .start();

        assertProtected(scenario, service, scenario.topic().name(), Dispatch.SLICED);
        assertThat(report(service, scenario.topic().name()).gap().warnAt()).hasSeconds(3);
    }

    @Test
    void aBindingGetsWorkers() {
        scenario.topic().sendKeyed(EVICTING_LOAD, number -> "key-" + number);
        Service service = bound("one")
                .watchdog("listeners." + scenario.topic().name() + ".workers", 8)
                .start();

        Findings findings = scenario.finish();
        assertThat(List.of(findings.lost(), findings.committedAhead(), findings.repeated()))
                .allMatch(List::isEmpty);
        // These handlings are attributed to their threads.
        assertThat(scenario.ledger().handlings().stream().map(Handling::member).distinct())
                .hasSize(8);
        assertThat(watchdog(service).consumers()).hasSize(1);
    }

    @Test
    void oneDestinationAndGroupOnTwoClusters() {
        try (Broker second = Broker.startPrivate(Map.of())) {
            second.createTopic(scenario.topic().name(), 2);
            ServiceBuilder builder = bound("one", "many");
            onBinder(builder, "one", scenario.broker(), 4000);
            onBinder(builder, "many", second, 5000);
            try (Service service = builder.start()) {
                Wait.until(
                        "both have started",
                        () -> service.events(ConsumerStartedEvent.class).size() == 2);
                assertThat(watchdog(service).consumers())
                        .extracting(it -> it.gap().limit().toSeconds())
                        .containsExactlyInAnyOrder(4L, 5L);
                assertThat(service.metric("kafka_watchdog_poll_gap_limit_seconds"))
                        .isEqualTo(9);

                List<MessageListenerContainer> containers = service.events(ConsumerStartedEvent.class).stream()
                        .map(event -> event.getContainer(MessageListenerContainer.class))
                        .toList();
                containers.get(0).stopAbnormally(() -> {});
                Wait.until("down", () -> service.health().equals("DOWN"));
                containers.get(1).stop();
                containers.get(1).start();
                Wait.until(
                        "restarted",
                        () -> service.events(ConsumerStartedEvent.class).size() == 3);

                assertThat(watchdog(service).consumers())
                        .extracting(ConsumerReport::condition)
                        .containsExactlyInAnyOrder(Condition.DOWN, Condition.UP);
            }
        }
    }

    private ServiceBuilder bound(String... functions) {
        ServiceBuilder builder = scenario.service()
                .web()
                .property("management.health.binders.enabled", false)
                .property("spring.cloud.function.definition", String.join(";", functions))
                .bean(new Functions(scenario));
        for (String function : functions) {
            builder.property(
                            STREAM + "bindings." + function + "-in-0.destination",
                            scenario.topic().name())
                    .property(STREAM + "bindings." + function + "-in-0.group", scenario.group());
        }
        return builder;
    }

    private static ServiceBuilder onBinder(ServiceBuilder builder, String function, Broker broker, int interval) {
        String binder = STREAM + "binders." + function + ".";
        String kafka = binder + "environment." + STREAM + "kafka.binder.";
        return builder.property(STREAM + "bindings." + function + "-in-0.binder", function)
                .property(binder + "type", "kafka")
                .property(binder + "environment.spring.kafka.bootstrap-servers", broker.address())
                .property(kafka + "brokers", broker.address())
                .property(kafka + "consumer-properties.max.poll.interval.ms", interval);
    }
}
