package io.github.kafkawatchdog.testkit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.boot.SpringApplication;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.support.GenericApplicationContext;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.ConsumerPostProcessor;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.GenericMessageListener;

/**
 * Describes a Spring Boot application that consumes one topic. Unless told otherwise it has a 4 s interval, a 6 s
 * session and 500 records a poll, so that 250 records at 20 ms each evict it when it is unprotected.
 */
public final class ServiceBuilder {

    /** The id of the listener that {@link #onRecord}, {@link #onBatch} and {@link #listener} declare. */
    public static final String LISTENER_ID = "orders";

    private final String name;
    private final String brokerAddress;
    private final Ledger ledger;
    private final Consumer<Service> onStart;
    private final Map<String, Object> properties = new HashMap<>();
    private final List<Consumer<GenericApplicationContext>> setUp = new ArrayList<>();
    private final KafkaBeans kafkaBeans;
    private boolean web;

    /** For a child JVM, which has no {@link Scenario}. */
    public ServiceBuilder(String name, String brokerAddress, String topic, String group, Ledger ledger) {
        this(
                name,
                brokerAddress,
                topic,
                group,
                ledger,
                service -> service.context().registerShutdownHook());
    }

    ServiceBuilder(
            String name, String brokerAddress, String topic, String group, Ledger ledger, Consumer<Service> onStart) {
        this.name = name;
        this.brokerAddress = brokerAddress;
        this.ledger = ledger;
        this.onStart = onStart;
        this.kafkaBeans = new KafkaBeans(name, ledger);
        property("topic", topic);
        property("spring.kafka.client-id", name);
        property("spring.kafka.consumer.group-id", group);
        property("spring.kafka.consumer.auto-offset-reset", "earliest");
        property("management.metrics.use-global-registry", false);
        // Not left to application.properties, which a test may replace.
        property("management.otlp.metrics.export.enabled", false);
        property("management.endpoints.web.exposure.include", "*");
        property("server.address", "127.0.0.1");
        property("server.port", 0);
        consumer("max.poll.interval.ms", 4000);
        consumer("session.timeout.ms", 6000);
        consumer("heartbeat.interval.ms", 500);
    }

    /** The name that the service will have. */
    public String name() {
        return name;
    }

    /** Any Spring property; {@code null} removes it. */
    public ServiceBuilder property(String key, Object value) {
        properties.compute(key, (ignored, old) -> value == null ? null : value.toString());
        return this;
    }

    /** A property under {@code kafka.watchdog}. */
    public ServiceBuilder watchdog(String key, Object value) {
        return property("kafka.watchdog." + key, value);
    }

    /** Switches the watchdog off. */
    public ServiceBuilder stock() {
        return watchdog("enabled", false);
    }

    /** A setting of Kafka's consumer, by Kafka's name for it. */
    public ServiceBuilder consumer(String key, Object value) {
        return property("spring.kafka.consumer.properties[" + key + "]", value);
    }

    public ServiceBuilder protocol(Protocol protocol) {
        protocol.configure(this);
        return this;
    }

    /** Changes each container before it starts. */
    public ServiceBuilder container(Consumer<ConcurrentMessageListenerContainer<String, String>> customizer) {
        kafkaBeans.containerCustomizers.add(customizer);
        return this;
    }

    public ServiceBuilder containerProperties(Consumer<ContainerProperties> customizer) {
        return container(container -> customizer.accept(container.getContainerProperties()));
    }

    /** Puts a decorator between the client and the watchdog, or in its place in a {@link #stock} service. */
    public ServiceBuilder decorateClient(ConsumerPostProcessor<String, String> decorator) {
        kafkaBeans.decorators.add(decorator);
        return this;
    }

    /** Declares a {@code @KafkaListener} for single records. */
    public ServiceBuilder onRecord(Consumer<ConsumerRecord<String, String>> listener) {
        return bean(new RecordEndpoint(listener));
    }

    /** Declares a {@code @KafkaListener} for batches. */
    public ServiceBuilder onBatch(Consumer<List<ConsumerRecord<String, String>>> listener) {
        return bean(new BatchEndpoint(listener));
    }

    /** Declares a listener of any of spring-kafka's kinds, such as one that acknowledges or takes the consumer. */
    public ServiceBuilder listener(GenericMessageListener<?> listener) {
        return onRecord(replaced -> {}).container(container -> container.setupMessageListener(listener));
    }

    /** Adds a bean. Its own {@code @KafkaListener} methods can name the topic as <code>${topic}</code>. */
    @SuppressWarnings("unchecked")
    public <T> ServiceBuilder bean(T bean) {
        String beanName = "testBean" + setUp.size();
        return context(context -> context.registerBean(beanName, (Class<T>) bean.getClass(), () -> bean));
    }

    /** Changes the application context before it is refreshed. */
    public ServiceBuilder context(Consumer<GenericApplicationContext> initializer) {
        setUp.add(initializer);
        return this;
    }

    /** Adds a web server and all of Boot's auto-configuration, which is several times slower to start. */
    public ServiceBuilder web() {
        web = true;
        return this;
    }

    public Service start() {
        Relay network = new Relay(brokerAddress);
        property("spring.kafka.bootstrap-servers", network.address());
        Queue<Object> events = new ConcurrentLinkedQueue<>();
        SpringApplication application = TestApplication.create(web);
        application.addListeners(event ->
                events.add(event instanceof PayloadApplicationEvent<?> wrapper ? wrapper.getPayload() : event));
        application.setDefaultProperties(TestApplication.withDefaults(properties, web));
        application.addInitializers((GenericApplicationContext context) -> {
            context.getBeanFactory().addBeanPostProcessor(kafkaBeans);
            setUp.forEach(step -> step.accept(context));
        });
        try {
            Service service = new Service(name, application.run(), network, ledger, events, kafkaBeans.taps);
            onStart.accept(service);
            return service;
        } catch (RuntimeException e) {
            network.close();
            throw e;
        }
    }

    record RecordEndpoint(Consumer<ConsumerRecord<String, String>> listener) {

        @KafkaListener(id = LISTENER_ID, idIsGroup = false, topics = "${topic}")
        void receive(ConsumerRecord<String, String> record) {
            listener.accept(record);
        }
    }

    record BatchEndpoint(Consumer<List<ConsumerRecord<String, String>>> listener) {

        @KafkaListener(id = LISTENER_ID, idIsGroup = false, topics = "${topic}", batch = "true")
        void receive(List<ConsumerRecord<String, String>> records) {
            listener.accept(records);
        }
    }
}
