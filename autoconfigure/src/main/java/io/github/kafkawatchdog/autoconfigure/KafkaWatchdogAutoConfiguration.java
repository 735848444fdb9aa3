package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.consumer.Meters;
import io.github.kafkawatchdog.internal.consumer.Roster;
import io.github.kafkawatchdog.internal.container.BinderSeams;
import io.github.kafkawatchdog.internal.container.ContainerBinder;
import io.github.kafkawatchdog.internal.container.FactorySeams;
import io.github.kafkawatchdog.internal.container.Inventory;
import io.github.kafkawatchdog.internal.container.LeftAlone;
import io.github.kafkawatchdog.internal.container.Patrol;
import io.github.kafkawatchdog.internal.health.StatusOrder;
import io.github.kafkawatchdog.internal.health.WatchdogEndpoint;
import io.github.kafkawatchdog.internal.meters.WatchdogMeters;
import io.github.kafkawatchdog.internal.settings.Tunings;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.micrometer.core.instrument.MeterRegistry;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.actuate.autoconfigure.endpoint.condition.ConditionalOnAvailableEndpoint;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.SearchStrategy;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.cloud.stream.binder.kafka.config.ClientFactoryCustomizer;
import org.springframework.context.ApplicationContext;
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
    static FactorySeams kafkaWatchdogFactorySeams(Environment environment, ObjectProvider<LeftAlone> leftAlone) {
        boolean enabled = earlyTunings(environment).anyEnabled();
        if (enabled) {
            Versions.check();
        }
        return new FactorySeams(enabled, leftAlone::getObject);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    static Inventory kafkaWatchdogInventory() {
        return new Inventory();
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    static StatusOrder kafkaWatchdogStatusOrder(ConfigurableEnvironment environment) {
        return new StatusOrder(environment);
    }

    /** A post-processor is made before the properties bean can be. */
    private static Tunings earlyTunings(Environment environment) {
        return TuningsParser.parse(
                Binder.get(environment).bindOrCreate(KafkaWatchdogProperties.PREFIX, KafkaWatchdogProperties.class));
    }

    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    Roster kafkaWatchdogRoster(
            KafkaWatchdogProperties properties, ObjectProvider<Meters> meters, ApplicationContext context) {
        Roster roster = new Roster(
                TuningsParser.parse(properties),
                Ticker.SYSTEM,
                meters.getIfUnique(() -> Meters.NONE),
                context::publishEvent);
        if (context.getParent() != null) {
            context.getParent().getBeanProvider(Roster.class).ifUnique(roster::reportTo);
        }
        return roster;
    }

    @Bean
    @Lazy(false)
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    ContainerBinder kafkaWatchdogContainerBinder(Roster roster, Inventory inventory, LeftAlone leftAlone) {
        return new ContainerBinder(roster, inventory, leftAlone);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    LeftAlone kafkaWatchdogLeftAlone(Roster roster) {
        return new LeftAlone(roster);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    Patrol kafkaWatchdogPatrol(Roster roster, Inventory inventory, LeftAlone leftAlone, ContainerBinder binder) {
        return new Patrol(roster, inventory, leftAlone, binder);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    StraySettings kafkaWatchdogStraySettings(ApplicationContext context, Roster roster) {
        return new StraySettings(context, roster);
    }

    @Bean
    @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
    KafkaWatchdog kafkaWatchdog(Roster roster, FactorySeams seams) {
        return new DefaultKafkaWatchdog(roster, seams);
    }

    @Configuration(proxyBeanMethods = false)
    @ConditionalOnClass(ClientFactoryCustomizer.class)
    static class CloudStreamConfiguration {

        @Bean
        @ConditionalOnMissingBean(search = SearchStrategy.CURRENT)
        BinderSeams kafkaWatchdogBinderSeams(FactorySeams seams) {
            return new BinderSeams(seams);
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
        WatchdogEndpoint kafkaWatchdogEndpoint(Roster roster) {
            return new WatchdogEndpoint(roster);
        }
    }
}
