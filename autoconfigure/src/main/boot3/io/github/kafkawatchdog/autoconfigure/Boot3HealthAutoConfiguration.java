package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.internal.health.HealthSummary;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;

/** The health contributors, in the types of Boot 3.5. */
@AutoConfiguration(after = KafkaWatchdogAutoConfiguration.class)
@ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
@ConditionalOnBean(ConsumerRegistry.class)
@Conditional(OnEnabledIndicator.class)
public final class Boot3HealthAutoConfiguration {

    Boot3HealthAutoConfiguration() {}

    @Bean
    @ConditionalOnMissingBean(name = "kafkaWatchdogHealthIndicator")
    HealthIndicator kafkaWatchdogHealthIndicator(ConsumerRegistry registry) {
        return () -> health(HealthSummary.overall(registry));
    }

    @Bean
    @ConditionalOnMissingBean(name = "kafkaWatchdogLivenessHealthIndicator")
    HealthIndicator kafkaWatchdogLivenessHealthIndicator(ConsumerRegistry registry) {
        return () -> health(HealthSummary.liveness(registry));
    }

    /** Uses Boot's own constants, since Spring Cloud Consul compares statuses by identity. */
    private static Health health(HealthSummary summary) {
        Status status =
                switch (summary.condition()) {
                    case UP -> Status.UP;
                    case DOWN -> Status.DOWN;
                    case DEGRADED -> new Status(summary.condition().name());
                };
        return Health.status(status).withDetails(summary.details()).build();
    }
}
