package io.github.kafkawatchdog.testkit;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.ConsumerPostProcessor;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;

/** Adjusts Boot's Kafka beans before anything else does. Boot's own customizers differ in package between lines. */
final class KafkaBeans implements BeanPostProcessor {

    final List<ConsumerPostProcessor<String, String>> decorators = new ArrayList<>();
    final List<Consumer<ConcurrentMessageListenerContainer<String, String>>> containerCustomizers = new ArrayList<>();
    final List<Tap> taps = new CopyOnWriteArrayList<>();

    KafkaBeans(String service, Ledger ledger) {
        AtomicInteger clients = new AtomicInteger();
        decorators.add(client -> {
            Tap tap = new Tap(client, service + "/" + clients.incrementAndGet(), ledger);
            taps.removeIf(Tap::isClosed);
            taps.add(tap);
            return tap.consumer();
        });
    }

    @Override
    @SuppressWarnings("unchecked")
    public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof ConsumerFactory<?, ?>) {
            decorators.forEach(((ConsumerFactory<String, String>) bean)::addPostProcessor);
        } else if (bean instanceof ConcurrentKafkaListenerContainerFactory<?, ?>) {
            ((ConcurrentKafkaListenerContainerFactory<String, String>) bean)
                    .setContainerCustomizer(container -> containerCustomizers.forEach(each -> each.accept(container)));
        }
        return bean;
    }
}
