package io.github.kafkawatchdog.scenario.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.UnaryOperator;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.springframework.context.ApplicationContext;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpoint;
import org.springframework.kafka.config.MethodKafkaListenerEndpoint;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListener;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.converter.MessageConverter;

/** Kafka beans as a user writes them, without Boot's help, and what the watchdog then says of them. */
final class Fixtures {

    /** At 20 ms each, one poll of these takes longer than the 4 s interval. */
    static final int EVICTING_LOAD = 250;

    private Fixtures() {}

    static Map<String, Object> config(Scenario scenario) {
        return new HashMap<>(Map.of(
                "bootstrap.servers",
                scenario.broker().address(),
                "group.id",
                scenario.group(),
                "client.id",
                scenario.group() + "-client",
                "auto.offset.reset",
                "earliest",
                "max.poll.interval.ms",
                4000,
                "key.deserializer",
                StringDeserializer.class,
                "value.deserializer",
                StringDeserializer.class));
    }

    static ConsumerFactory<String, String> consumers(Scenario scenario) {
        return new DefaultKafkaConsumerFactory<>(config(scenario));
    }

    static ConcurrentKafkaListenerContainerFactory<String, String> containers(
            ConsumerFactory<String, String> consumers) {
        ConcurrentKafkaListenerContainerFactory<String, String> factory =
                new ConcurrentKafkaListenerContainerFactory<>();
        factory.setConsumerFactory(consumers);
        return factory;
    }

    static KafkaMessageListenerContainer<String, String> container(
            Scenario scenario, ConsumerFactory<String, String> consumers) {
        ContainerProperties properties =
                new ContainerProperties(scenario.topic().name());
        properties.setMessageListener((MessageListener<String, String>) record -> scenario.handle(record, 20));
        return new KafkaMessageListenerContainer<>(consumers, properties);
    }

    static KafkaListenerEndpoint endpoint(
            String id, Scenario scenario, java.util.function.Consumer<ConsumerRecord<String, String>> listener) {
        MethodKafkaListenerEndpoint<String, String> endpoint = new MethodKafkaListenerEndpoint<>() {
            @Override
            public void setupListenerContainer(MessageListenerContainer container, MessageConverter converter) {
                container.setupMessageListener((MessageListener<String, String>) listener::accept);
            }

            @Override
            public void afterPropertiesSet() {}
        };
        endpoint.setId(id);
        endpoint.setTopics(scenario.topic().name());
        return endpoint;
    }

    @SuppressWarnings("unchecked")
    static ConsumerFactory<String, String> beanOf(ApplicationContext context) {
        return context.getBean(ConsumerFactory.class);
    }

    static KafkaWatchdog watchdog(Service service) {
        return service.bean(KafkaWatchdog.class);
    }

    /** Waits until the listener has one watched consumer. */
    static ConsumerReport report(Service service, String listener) {
        return Wait.patiently("a consumer of " + listener)
                .until(
                        () -> watchdog(service).consumers().stream()
                                .filter(it -> it.id().listener().equals(listener))
                                .toList(),
                        found -> found.size() == 1)
                .get(0);
    }

    static void assertProtected(Scenario scenario, Service service, String listener, Dispatch dispatch) {
        scenario.finish().assertClean();
        assertThat(report(service, listener).work().dispatch()).isEqualTo(dispatch);
        assertThat(watchdog(service).unwatched()).isEmpty();
    }

    /** Reaches what has no one type on both Boot lines. */
    static Object evaluate(Object root, String expression) {
        return new SpelExpressionParser().parseExpression(expression).getValue(root);
    }

    /** A factory of the user's own, which takes no post-processors. */
    record OwnFactory(ConsumerFactory<String, String> inner, UnaryOperator<Consumer<String, String>> decorator)
            implements ConsumerFactory<String, String> {

        @Override
        public Consumer<String, String> createConsumer(String group, String prefix, String suffix, Properties own) {
            return decorator.apply(inner.createConsumer(group, prefix, suffix, own));
        }

        @Override
        public boolean isAutoCommit() {
            return inner.isAutoCommit();
        }

        @Override
        public Map<String, Object> getConfigurationProperties() {
            return inner.getConfigurationProperties();
        }
    }
}
