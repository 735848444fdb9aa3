package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.orders.DeadLetters;
import io.github.kafkawatchdog.sample.orders.Order;
import org.apache.kafka.common.TopicPartition;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.util.backoff.FixedBackOff;

/** Makes each instance's error handler. They are Spring's own, with nothing of the watchdog in them. */
final class ErrorHandlers {

    private final DeadLetterPublishingRecoverer publisher;
    private final DeadLetters deadLetters;

    ErrorHandlers(KafkaOperations<String, Order> kafka, String deadLetterTopic, DeadLetters deadLetters) {
        // The sample's producer lingers until it is flushed.
        KafkaTemplate<String, Order> flushing = new KafkaTemplate<>(kafka.getProducerFactory(), true);
        this.publisher = new DeadLetterPublishingRecoverer(
                flushing, (record, failure) -> new TopicPartition(deadLetterTopic, -1));
        this.deadLetters = deadLetters;
    }

    DefaultErrorHandler create(Strategy strategy) {
        return strategy == Strategy.STAGED ? retryUntilItWorks() : retryThenDeadLetter(strategy);
    }

    /** Spring's default skips a record after ten failures, which would lose orders while the database is away. */
    private static DefaultErrorHandler retryUntilItWorks() {
        return new DefaultErrorHandler(new FixedBackOff(200, FixedBackOff.UNLIMITED_ATTEMPTS));
    }

    private DefaultErrorHandler retryThenDeadLetter(Strategy strategy) {
        return new DefaultErrorHandler(
                (record, failure) -> {
                    publisher.accept(record, failure);
                    deadLetters.add(((Order) record.value()).id(), strategy.label());
                },
                new FixedBackOff(300, Deployment.ATTEMPTS - 1));
    }
}
