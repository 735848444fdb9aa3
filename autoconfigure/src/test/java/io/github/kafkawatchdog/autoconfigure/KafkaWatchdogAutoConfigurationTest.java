package io.github.kafkawatchdog.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.Mockito.mock;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.health.WatchdogEndpoint;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import java.util.Map;
import javax.management.MBeanServer;
import javax.management.MBeanServerFactory;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.actuate.endpoint.jmx.ExposableJmxEndpoint;
import org.springframework.boot.actuate.endpoint.jmx.JmxEndpointsSupplier;
import org.springframework.boot.actuate.endpoint.jmx.JmxOperation;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.config.ContainerCustomizer;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ConsumerPostProcessor;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.BatchInterceptor;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.RecordInterceptor;

class KafkaWatchdogAutoConfigurationTest {

    private static final List<String> INDICATORS =
            List.of("kafkaWatchdogHealthIndicator", "kafkaWatchdogLivenessHealthIndicator");
    private static final String EXPOSED = "management.endpoints.web.exposure.include=*";

    private final ApplicationContextRunner runner =
            new ApplicationContextRunner().withConfiguration(AutoConfigurationsByName.watchdog());

    @SuppressWarnings("deprecation") // the only constructor on client 3.9
    private static Consumer<String, String> client() {
        return new MockConsumer<>(OffsetResetStrategy.EARLIEST);
    }

    @Test
    void startsWithNoKafkaConfigured() {
        runner.run(context -> {
            assertThat(context.getBeanDefinitionNames()).containsAll(INDICATORS);
            assertThat(context.getBean(KafkaWatchdog.class).consumers()).isEmpty();
        });
    }

    @Test
    void staysOutWithoutSpringKafka() {
        runner.withClassLoader(new FilteredClassLoader("org.springframework.kafka"))
                .run(context -> assertThat(context.getBeanDefinitionNames())
                        .noneMatch(name -> name.startsWith("kafkaWatchdog")));
    }

    @Test
    void watchesWithoutTheActuatorOrMicrometer() {
        runner.withClassLoader(new FilteredClassLoader(
                        "org.springframework.boot.actuate", "org.springframework.boot.health", "io.micrometer.core"))
                .withPropertyValues(EXPOSED)
                .run(context -> {
                    assertThat(context.getBeanDefinitionNames())
                            .doesNotContainAnyElementsOf(INDICATORS)
                            .doesNotContain("kafkaWatchdogEndpoint", "kafkaWatchdogMeters");
                    assertWatches(context.getBean(KafkaWatchdog.class));
                });
    }

    @Test
    void watchesWithoutAMeterRegistry() {
        runner.run(context -> assertWatches(context.getBean(KafkaWatchdog.class)));
    }

    @Test
    void registersMetersWhereThereIsARegistry() {
        runner.withBean(SimpleMeterRegistry.class).run(context -> {
            assertWatches(context.getBean(KafkaWatchdog.class));
            assertThat(context.getBean(MeterRegistry.class)
                            .find("kafka.watchdog.departures")
                            .counters())
                    .isNotEmpty();
        });
    }

    private static void assertWatches(KafkaWatchdog watchdog) {
        watchdog.watch("loop", client(), Map.of());
        assertThat(watchdog.consumers()).hasSize(1);
    }

    @Test
    void hasAnEndpointOnlyIfItIsExposed() {
        runner.run(context -> assertThat(context).hasNotFailed().doesNotHaveBean(WatchdogEndpoint.class));
        runner.withPropertyValues(EXPOSED).run(context -> assertThat(context).hasSingleBean(WatchdogEndpoint.class));
    }

    @ParameterizedTest
    @CsvSource({"READ_ONLY, read listener", "UNRESTRICTED, read listener change"})
    void jmxOffersTheSwitchOnlyWithWriteAccess(String access, String operations) {
        runner.withConfiguration(AutoConfigurationsByName.matching(".*\\.(Jmx)?EndpointAutoConfiguration"))
                .withBean(MBeanServer.class, MBeanServerFactory::newMBeanServer)
                .withPropertyValues(
                        "spring.jmx.enabled=true",
                        "management.endpoints.jmx.exposure.include=kafkawatchdog",
                        "management.endpoint.kafkawatchdog.access=" + access)
                .run(context -> assertThat(
                                context.getBean(JmxEndpointsSupplier.class).getEndpoints())
                        .flatExtracting(ExposableJmxEndpoint::getOperations)
                        .extracting(JmxOperation::getName)
                        .containsExactlyInAnyOrder(operations.split(" ")));
    }

    @Test
    void disabledItTouchesNothingAndHealthGroupsStillStart() {
        ApplicationContextRunner withHealth = runner.withConfiguration(AutoConfigurationsByName.health())
                .withPropertyValues("kafka.watchdog.enabled=false");
        String include = "management.endpoint.health.group.mine.include=";
        ConsumerFactory<String, String> factory = new DefaultKafkaConsumerFactory<>(Map.of());
        Consumer<String, String> client = client();

        withHealth
                .withPropertyValues(include + "kafkaWatchdog,kafkaWatchdogLiveness")
                .withBean(ConsumerFactory.class, () -> factory)
                .run(context -> {
                    KafkaWatchdog watchdog = context.getBean(KafkaWatchdog.class);
                    assertThat(watchdog.protect(factory)).isSameAs(factory);
                    assertThat(watchdog.watch("loop", client, Map.of())).isSameAs(client);
                    assertThat(factory.getPostProcessors()).isEmpty();
                });
        withHealth
                .withPropertyValues(include + "nobody")
                .run(context -> assertThat(context).hasFailed());
    }

    @ParameterizedTest
    @ValueSource(strings = {"kafkawatchdog", "defaults"})
    void bootsSwitchesTurnTheIndicatorsOff(String name) {
        runner.withPropertyValues("management.health." + name + ".enabled=false")
                .run(context -> assertThat(context.getBeanDefinitionNames()).doesNotContainAnyElementsOf(INDICATORS));
    }

    @Test
    void ourOwnSwitchBeatsTheDefault() {
        runner.withPropertyValues(
                        "management.health.defaults.enabled=false", "management.health.kafkaWatchdog.enabled=true")
                .withInitializer(context -> ConfigurationPropertySources.attach(context.getEnvironment()))
                .run(context -> assertThat(context.getBeanDefinitionNames()).containsAll(INDICATORS));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"kafkaWatchdogHealthIndicator", "kafkaWatchdogLivenessHealthIndicator", "kafkaWatchdogEndpoint"})
    void backsOffForTheUsersBeanOfTheSameName(String name) {
        runner.withPropertyValues(EXPOSED)
                .withBean(name, String.class, () -> "mine")
                .run(context -> assertThat(context.getBean(name)).isEqualTo("mine"));
    }

    @Test
    void backsOffForTheUsersWatchdog() {
        KafkaWatchdog mine = mock(KafkaWatchdog.class);

        runner.withBean("mine", KafkaWatchdog.class, () -> mine)
                .run(context -> assertThat(context).getBean(KafkaWatchdog.class).isSameAs(mine));
    }

    /** Boot takes these with {@code getIfUnique()}, so one of ours would switch the user's off. */
    @Test
    void declaresNoBeanThatCompetesWithTheUsers() {
        runner.run(context -> assertThat(context)
                .doesNotHaveBean(ConsumerAwareRebalanceListener.class)
                .doesNotHaveBean(RecordInterceptor.class)
                .doesNotHaveBean(BatchInterceptor.class)
                .doesNotHaveBean(CommonErrorHandler.class)
                .doesNotHaveBean(ContainerCustomizer.class));
    }

    @Test
    void aFactoryThatRefusesPostProcessorsStillStarts() {
        ConsumerFactory<String, String> refusing = new DefaultKafkaConsumerFactory<>(Map.of("group.id", "g")) {
            @Override
            public void addPostProcessor(ConsumerPostProcessor<String, String> processor) {
                throw new UnsupportedOperationException();
            }
        };

        runner.withBean(ConsumerFactory.class, () -> refusing).run(context -> {
            ConsumerFactory<String, String> delegating =
                    context.getBean(KafkaWatchdog.class).protect(refusing);
            assertThat(delegating).isNotSameAs(refusing).isEqualTo(delegating);
            assertThat(delegating.getConfigurationProperties()).containsEntry("group.id", "g");
        });
    }
}
