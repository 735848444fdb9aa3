package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.EVICTING_LOAD;
import static io.github.kafkawatchdog.scenario.services.Fixtures.assertProtected;
import static io.github.kafkawatchdog.scenario.services.Fixtures.consumers;
import static io.github.kafkawatchdog.scenario.services.Fixtures.report;
import static io.github.kafkawatchdog.scenario.services.Fixtures.watchdog;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.kafka.annotation.KafkaHandler;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerContainerFactory;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.core.ProducerFactory;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.requestreply.ReplyingKafkaTemplate;
import org.springframework.kafka.retrytopic.RetryTopicConfiguration;
import org.springframework.kafka.retrytopic.RetryTopicConfigurationBuilder;
import org.springframework.messaging.handler.annotation.SendTo;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** However a container is made, it survives a load that evicts a stock one. */
@SideBySide
class ContainersTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    record TwoClusters(Scenario here, Scenario there) {

        @KafkaListener(id = "here", idIsGroup = false, topics = "${topic}")
        void fromHere(ConsumerRecord<String, String> record) {
            here.handle(record, 20);
        }

        @KafkaListener(id = "there", idIsGroup = false, topics = "${other}", containerFactory = "inline")
        void fromThere(ConsumerRecord<String, String> record) {
            there.handle(record, 20);
        }
    }

    @Test
    void bootsFactoryAndAnInlineOneOnAnotherCluster() {
        try (Broker broker = Broker.startPrivate(Map.of());
                Scenario other = new Scenario(broker, 2)) {
            scenario.topic().send(EVICTING_LOAD);
            other.topic().send(EVICTING_LOAD);
            try (Service service = scenario.service()
                    .property("other", other.topic().name())
                    .context(context -> context.registerBean(
                            "inline",
                            ConcurrentKafkaListenerContainerFactory.class,
                            () -> Fixtures.containers(consumers(other))))
                    .bean(new TwoClusters(scenario, other))
                    .start()) {
                assertProtected(scenario, service, "here", Dispatch.CUT);
                assertProtected(other, service, "there", Dispatch.CUT);
            }
        }
    }

    @Test
    void aContainerThatIsABean() {
        ConsumerFactory<String, String> factory = consumers(scenario);
        assertContainerBeanIsProtected(scenario.service().bean(factory), watchdog -> factory, Dispatch.CUT);
    }

    @Test
    void aFactoryOutOfReachThatIsPassedToProtect() {
        assertContainerBeanIsProtected(scenario.service(), it -> it.protect(consumers(scenario)), Dispatch.CUT);
    }

    @Test
    void aFactoryThatTakesNoPostProcessorsAndIsPassedToProtect() {
        ConsumerFactory<String, String> own = new Fixtures.OwnFactory(consumers(scenario), UnaryOperator.identity());
        assertContainerBeanIsProtected(scenario.service(), it -> it.protect(it.protect(own)), Dispatch.CUT);
    }

    /** As tracing libraries wrap a factory. The copy leaves nothing to cut, and the map is not the proxy's own. */
    @Test
    void aDecoratorOutsideTheSeamThatCopiesBatchesAndMetrics() {
        ConsumerFactory<String, String> inner = consumers(scenario);
        assertContainerBeanIsProtected(
                scenario.service().bean(inner),
                watchdog -> new Fixtures.OwnFactory(inner, ContainersTest::copying),
                Dispatch.SLICED);
    }

    @SuppressWarnings({"unchecked", "deprecation"})
    private static Consumer<String, String> copying(Consumer<String, String> consumer) {
        ProxyFactory proxy = new ProxyFactory(Consumer.class, (MethodInterceptor) call -> {
            Object result = call.proceed();
            if (result instanceof ConsumerRecords<?, ?> records) {
                Map<TopicPartition, List<ConsumerRecord<String, String>>> copy = new LinkedHashMap<>();
                ((ConsumerRecords<String, String>) records)
                        .forEach(record -> copy.computeIfAbsent(
                                        new TopicPartition(record.topic(), record.partition()), it -> new ArrayList<>())
                                .add(record));
                return new ConsumerRecords<>(copy);
            }
            return result instanceof Map<?, ?> map ? new HashMap<>(map) : result;
        });
        proxy.setTarget(consumer);
        return (Consumer<String, String>) proxy.getProxy();
    }

    private void assertContainerBeanIsProtected(
            ServiceBuilder builder,
            Function<KafkaWatchdog, ConsumerFactory<String, String>> factory,
            Dispatch dispatch) {
        scenario.topic().send(EVICTING_LOAD);
        Service service = builder.context(context -> context.registerBean(
                        "mine",
                        KafkaMessageListenerContainer.class,
                        () -> Fixtures.container(scenario, factory.apply(context.getBean(KafkaWatchdog.class)))))
                .start();

        assertProtected(scenario, service, "mine", dispatch);
    }

    @Test
    void aContainerThatIsRegisteredAndThenRestartedAtRunTime() {
        Service service = scenario.service().start();
        KafkaListenerEndpointRegistry registry = service.bean(KafkaListenerEndpointRegistry.class);
        registry.registerListenerContainer(
                Fixtures.endpoint("orders", scenario, record -> scenario.handle(record, 20)),
                service.bean(KafkaListenerContainerFactory.class),
                true);
        assertThat(report(service, "orders").work().dispatch()).isEqualTo(Dispatch.CUT);

        service.container().stop();
        assertThat(watchdog(service).consumers()).isEmpty();
        scenario.topic().send(EVICTING_LOAD);
        service.container().start();

        assertProtected(scenario, service, "orders", Dispatch.CUT);
    }

    @KafkaListener(id = "typed", idIsGroup = false, topics = "${topic}")
    record ClassLevel(Scenario scenario) {

        @KafkaHandler
        void text(String value, ConsumerRecord<String, String> record) {
            scenario.handle(record, 20);
        }
    }

    @Test
    void aClassLevelListener() {
        scenario.topic().send(EVICTING_LOAD);

        assertProtected(
                scenario, scenario.service().bean(new ClassLevel(scenario)).start(), "typed", Dispatch.CUT);
    }

    record FailsAtFirst(Scenario scenario, Queue<String> retried) {

        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            if (record.topic().endsWith("-retry")) {
                Wait.sleep(20);
                retried.add(record.partition() + "@" + record.offset());
            } else {
                scenario.handle(record, 0);
                throw new IllegalStateException("try later");
            }
        }
    }

    @Test
    void retryTopicContainers() {
        scenario.broker().createTopic(scenario.topic().name() + "-retry", 2).send(EVICTING_LOAD);
        scenario.topic().send(2);
        Queue<String> retried = new ConcurrentLinkedQueue<>();
        Service service = scenario.service()
                .context(context -> context.registerBean(ThreadPoolTaskScheduler.class))
                .context(context -> context.registerBean(
                        RetryTopicConfiguration.class,
                        () -> RetryTopicConfigurationBuilder.newInstance()
                                .maxAttempts(2)
                                .fixedBackOff(100)
                                .useSingleTopicForSameIntervals()
                                .doNotConfigureDlt()
                                .doNotAutoCreateRetryTopics()
                                .create(context.getBean(KafkaTemplate.class))))
                .bean(new FailsAtFirst(scenario, retried))
                .start();

        Wait.until(
                "all are retried and committed",
                () -> committedBy(report(service, "orders-retry")) == EVICTING_LOAD + 2);
        assertThat(retried).hasSize(EVICTING_LOAD + 2).doesNotHaveDuplicates();
        assertThat(service.metric("kafka_watchdog_cuts_total", "listener=orders-retry"))
                .isPositive();
    }

    private long committedBy(ConsumerReport consumer) {
        return scenario.broker().committed(consumer.id().group()).entrySet().stream()
                .filter(entry -> entry.getKey().topic().endsWith("-retry"))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    record Echo() {

        @KafkaListener(id = "echo", idIsGroup = false, topics = "${topic}")
        @SendTo
        String answer(String question) {
            return "re: " + question;
        }
    }

    @Test
    @SuppressWarnings("unchecked")
    void aReplyingTemplate() {
        Topic replies = scenario.broker().newTopic("replies", 1);
        Service service = scenario.service().bean(new Echo()).start();
        ConcurrentMessageListenerContainer<String, String> container =
                (ConcurrentMessageListenerContainer<String, String>)
                        service.bean(KafkaListenerContainerFactory.class).createContainer(replies.name());
        container.setBeanName("replies");
        container.getContainerProperties().setGroupId(replies.name());
        ReplyingKafkaTemplate<String, String, String> template =
                new ReplyingKafkaTemplate<>(service.bean(ProducerFactory.class), container);
        template.start();
        try {
            ConsumerRecord<String, String> reply = Wait.result(template.sendAndReceive(
                    new ProducerRecord<>(scenario.topic().name(), "ping"), Duration.ofSeconds(60)));

            assertThat(reply.value()).isEqualTo("re: ping");
            assertThat(report(service, "replies").work().dispatch()).isEqualTo(Dispatch.SLICED);
        } finally {
            template.stop();
        }
    }

    record Intervals() {

        @KafkaListener(id = "factory", idIsGroup = false, topics = "${topic}")
        void factory(String value) {}

        @KafkaListener(id = "text", idIsGroup = false, topics = "${topic}", properties = "max.poll.interval.ms: 7000")
        void text(String value) {}

        @KafkaListener(id = "number", idIsGroup = false, topics = "${topic}")
        void number(String value) {}

        @KafkaListener(id = "defaults", idIsGroup = false, topics = "${topic}")
        void defaults(String value) {}
    }

    @Test
    void eachListenerIsJudgedAgainstItsOwnInterval() {
        Properties number = new Properties();
        number.put("max.poll.interval.ms", 8000);
        Properties defaults = new Properties();
        defaults.setProperty("max.poll.interval.ms", "9000");
        Map<String, Properties> overrides = Map.of("number", number, "defaults", new Properties(defaults));
        Service service = scenario.service()
                .container(container -> Optional.ofNullable(overrides.get(container.getListenerId()))
                        .ifPresent(container.getContainerProperties()::setKafkaConsumerProperties))
                .bean(new Intervals())
                .start();

        assertThat(Stream.of("factory", "text", "number", "defaults"))
                .extracting(id -> report(service, id).gap().limit().toSeconds())
                .containsExactly(4L, 7L, 8L, 9L);
    }
}
