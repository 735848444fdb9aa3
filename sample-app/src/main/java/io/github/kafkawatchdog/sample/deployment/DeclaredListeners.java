package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.orders.OrderListener;
import io.github.kafkawatchdog.sample.orders.Subscription;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/**
 * Declares the listener ids that {@code application.yaml} has settings for. These listeners never start. Without them
 * the watchdog would warn at start-up of settings that match no listener, since instances are created only later.
 */
@Configuration(proxyBeanMethods = false)
class DeclaredListeners {

    @Bean
    OrderListener observedListener() {
        return neverStarted(Strategy.OBSERVED);
    }

    @Bean
    OrderListener workersListener() {
        return neverStarted(Strategy.WORKERS);
    }

    @Bean
    OrderListener autoListener() {
        return neverStarted(Strategy.AUTO);
    }

    private static OrderListener neverStarted(Strategy strategy) {
        return new OrderListener(new Subscription(strategy.listener(), OrderTopic.GROUP, "none"), order -> {
            throw new IllegalStateException("This listener only declares its id");
        });
    }
}
