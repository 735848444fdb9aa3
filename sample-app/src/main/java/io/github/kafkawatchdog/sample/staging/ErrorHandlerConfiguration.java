package io.github.kafkawatchdog.sample.staging;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

@Configuration(proxyBeanMethods = false)
class ErrorHandlerConfiguration {

    /** Spring's default skips a record after ten failures, which would lose orders while the database is away. */
    @Bean
    DefaultErrorHandler retryUntilItWorks() {
        return new DefaultErrorHandler(new FixedBackOff(200, FixedBackOff.UNLIMITED_ATTEMPTS));
    }
}
