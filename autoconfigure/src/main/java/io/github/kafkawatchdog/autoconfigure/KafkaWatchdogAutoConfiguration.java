package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.container.BinderFactoryCustomizer;
import io.github.kafkawatchdog.internal.container.ConsumerFactoryBeanPostProcessor;
import io.github.kafkawatchdog.internal.container.ContainerBinder;
import io.github.kafkawatchdog.internal.container.ContainerInventory;
import io.github.kafkawatchdog.internal.container.ContainerScanner;
import io.github.kafkawatchdog.internal.container.UnwatchedContainers;
import io.github.kafkawatchdog.internal.container.workers.ObservingEndpointRegistry;
import io.github.kafkawatchdog.internal.health.ServiceDiscoveryPostProcessor;
import io.github.kafkawatchdog.internal.health.StatusOrder;
import io.github.kafkawatchdog.internal.health.WatchdogEndpoint;
import io.github.kafkawatchdog.internal.health.WatchdogEndpointWebExtension;
import io.github.kafkawatchdog.internal.meters.WatchdogMeters;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.registry.Meters;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.actuate.autoconfigure.endpoint.expose.EndpointExposure;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cloud.stream.binder.kafka.config.ClientFactoryCustomizer;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.ImportRuntimeHints;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.ConfigurableEnvironment;
import org.springframework.core.env.Environment;
import org.springframework.kafka.core.ConsumerFactory;

/** Wires the watchdog. With {@code enabled=false} the same beans exist, and touch no consumer. */
@AutoConfiguration
@ConditionalOnClass(ConsumerFactory.class)
@EnableConfigurationProperties(KafkaWatchdogProperties.class)
@ImportRuntimeHints(WatchdogRuntimeHints.class)
public final class KafkaWatchdogAutoConfiguration {

    KafkaWatchdogAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    static ConsumerFactoryBeanPostProcessor kafkaWatchdogConsumerFactoryPostProcessor(
            Environment environment, ObjectProvider<UnwatchedContainers> unwatchedContainers) {
        SettingsByListener settings = earlySettings(environment);
        boolean enabled = settings.anyEnabled();
        if (enabled) {
            Versions.check();
        }
        return new ConsumerFactoryBeanPostProcessor(
                enabled, enabled && settings.anyNeedsWorkers(), unwatchedContainers::getObject);
    }

    @Bean
    static BeanFactoryPostProcessor kafkaWatchdogEndpointRegistryPostProcessor(Environment environment) {
        return beans -> {
            if (earlySettings(environment).anyEnabled()) {
                ObservingEndpointRegistry.replaceDefault(beans);
            }
        };
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    static ContainerInventory kafkaWatchdogInventory() {
        return new ContainerInventory();
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    static StatusOrder kafkaWatchdogStatusOrder(ConfigurableEnvironment environment) {
        return new StatusOrder(environment);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    static ServiceDiscoveryPostProcessor kafkaWatchdogServiceDiscoveryPostProcessor() {
        return new ServiceDiscoveryPostProcessor();
    }

    /** A post-processor is made before the properties bean can be. */
    private static SettingsByListener earlySettings(Environment environment) {
        return SettingsParser.parse(
                Binder.get(environment).bindOrCreate(KafkaWatchdogProperties.PREFIX, KafkaWatchdogProperties.class));
    }

    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    ConsumerRegistry kafkaWatchdogConsumerRegistry(
            KafkaWatchdogProperties properties, ObjectProvider<Meters> meters, ApplicationContext context) {
        ConsumerRegistry registry = new ConsumerRegistry(
                SettingsParser.parse(properties),
                Ticker.SYSTEM,
                meters.getIfUnique(() -> Meters.NONE),
                context::publishEvent);
        if (context.getParent() != null) {
            context.getParent().getBeanProvider(ConsumerRegistry.class).ifUnique(registry::reportTo);
        }
        return registry;
    }

    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    ContainerBinder kafkaWatchdogContainerBinder(
            ConsumerRegistry registry, ContainerInventory inventory, UnwatchedContainers unwatchedContainers) {
        return new ContainerBinder(registry, inventory, unwatchedContainers);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    UnwatchedContainers kafkaWatchdogUnwatchedContainers(ConsumerRegistry registry) {
        return new UnwatchedContainers(registry);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    ContainerScanner kafkaWatchdogContainerScanner(
            ConsumerRegistry registry,
            ContainerInventory inventory,
            UnwatchedContainers unwatchedContainers,
            ContainerBinder binder) {
        return new ContainerScanner(registry, inventory, unwatchedContainers, binder);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    StraySettings kafkaWatchdogStraySettings(ConfigurableApplicationContext context, ConsumerRegistry registry) {
        return new StraySettings(context, registry);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    KafkaWatchdog kafkaWatchdog(ConsumerRegistry registry, ConsumerFactoryBeanPostProcessor factoryPostProcessor) {
        return new DefaultKafkaWatchdog(registry, factoryPostProcessor);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ClientFactoryCustomizer.class)
    static class CloudStreamConfiguration {

        @Bean
        @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
        BinderFactoryCustomizer kafkaWatchdogBinderFactoryCustomizer(
                ConsumerFactoryBeanPostProcessor factoryPostProcessor) {
            return new BinderFactoryCustomizer(factoryPostProcessor);
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(MeterRegistry.class)
    static class MetersConfiguration {

        @Bean
        @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
        Meters kafkaWatchdogMeters(ObjectProvider<MeterRegistry> registries) {
            MeterRegistry registry = registries.getIfUnique();
            return registry != null ? new WatchdogMeters(registry, Ticker.SYSTEM) : Meters.NONE;
        }
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ConditionalOnAvailableEndpoint.class)
    static class EndpointConfiguration {

        @Bean
        @ConditionalOnMissingBean(name = "kafkaWatchdogEndpoint")
        @ConditionalOnAvailableEndpoint
        WatchdogEndpoint kafkaWatchdogEndpoint(ConsumerRegistry registry, Environment environment) {
            return new WatchdogEndpoint(registry, environment);
        }

        @Bean
        @ConditionalOnBean(value = WatchdogEndpoint.class, search = SearchStrategy.CURRENT)
        @ConditionalOnMissingBean
        @ConditionalOnAvailableEndpoint(exposure = EndpointExposure.WEB)
        WatchdogEndpointWebExtension kafkaWatchdogEndpointWebExtension(WatchdogEndpoint endpoint) {
            return new WatchdogEndpointWebExtension(endpoint);
        }
    }
}
