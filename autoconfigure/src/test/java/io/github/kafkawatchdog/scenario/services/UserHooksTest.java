package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.EVICTING_LOAD;
import static io.github.kafkawatchdog.scenario.services.Fixtures.assertProtected;
import static io.github.kafkawatchdog.scenario.services.Fixtures.watchdog;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import io.micrometer.observation.Observation;
import io.micrometer.observation.ObservationHandler;
import java.lang.reflect.Proxy;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetResetStrategy;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.context.event.SimpleApplicationEventMulticaster;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.RecordInterceptor;
import org.springframework.kafka.support.micrometer.KafkaRecordReceiverContext;
import org.springframework.util.ClassUtils;

/** What the user had set up before the watchdog came works as it did. */
@SideBySide
class UserHooksTest {

    private static final HttpClient HTTP = HttpClient.newHttpClient();

    @AutoClose
    final Scenario scenario = new Scenario();

    private final Queue<String> calls = new ConcurrentLinkedQueue<>();

    @Test
    @SuppressWarnings("unchecked")
    void rebalanceListenerInterceptorsAndPostProcessors() {
        scenario.topic().send(EVICTING_LOAD);
        RecordInterceptor<Object, Object> interceptor = (record, consumer) -> {
            calls.add("intercepted " + (record.headers().lastHeader("stamp") != null ? "stamped" : "bare"));
            return record;
        };
        Service service = scenario.service()
                .consumer("interceptor.classes", Stamping.class.getName())
                .context(context -> context.registerBean(RecordInterceptor.class, () -> interceptor))
                .bean(new Rebalances(calls))
                // After the watchdog has met the factory.
                .context(context -> context.registerBean("late", Object.class, () -> {
                    context.getBean(DefaultKafkaConsumerFactory.class).addPostProcessor(client -> {
                        calls.add(
                                "post-processed " + (ConsumerProxy.behind(((Consumer<?, ?>) client)::metrics) == null));
                        return client;
                    });
                    return new Object();
                }))
                .onRecord(record -> scenario.handle(record, 20))
                .start();

        assertProtected(scenario, service, "orders", Dispatch.CUT);
        service.container().stop();

        assertThat(calls.stream().collect(Collectors.groupingBy(call -> call, Collectors.counting())))
                .isEqualTo(Map.of(
                        "post-processed true", 1L,
                        "assigned 2", 1L,
                        "intercepted stamped", (long) EVICTING_LOAD,
                        "revoked 2", 1L));
    }

    record Rebalances(Queue<String> calls) implements ConsumerAwareRebalanceListener {

        @Override
        public void onPartitionsAssigned(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
            calls.add("assigned " + partitions.size());
        }

        @Override
        public void onPartitionsRevokedAfterCommit(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
            calls.add("revoked " + partitions.size());
        }
    }

    public static final class Stamping implements ConsumerInterceptor<String, String> {

        @Override
        public ConsumerRecords<String, String> onConsume(ConsumerRecords<String, String> records) {
            records.forEach(record -> record.headers().add("stamp", new byte[0]));
            return records;
        }

        @Override
        public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

        @Override
        public void configure(Map<String, ?> configs) {}

        @Override
        public void close() {}
    }

    @Test
    void anAsynchronousEventMulticaster() {
        scenario.topic().send(EVICTING_LOAD);
        SimpleApplicationEventMulticaster multicaster = new SimpleApplicationEventMulticaster();
        multicaster.setTaskExecutor(task -> new Thread(task).start());

        Service service = scenario.service()
                .context(context -> context.registerBean(
                        "applicationEventMulticaster", SimpleApplicationEventMulticaster.class, () -> multicaster))
                .onRecord(record -> scenario.handle(record, 20))
                .start();

        assertProtected(scenario, service, "orders", Dispatch.CUT);
    }

    record Spans(Queue<String> calls) implements ObservationHandler<KafkaRecordReceiverContext> {

        @Override
        public boolean supportsContext(Observation.Context context) {
            return context instanceof KafkaRecordReceiverContext;
        }

        @Override
        public void onStop(KafkaRecordReceiverContext context) {
            calls.add(context.getPartition() + "@" + context.getOffset());
        }
    }

    /** One test, since a web service is slow to start. Boot adds the client's metrics by a factory customizer. */
    @Test
    void observationsClientMetricsAndHealthOverHttp() throws Exception {
        scenario.topic().send(EVICTING_LOAD);
        String health = "management.endpoint.health.";
        Service service = withSlowLoop()
                .web()
                .property("spring.kafka.listener.observation-enabled", true)
                .property(health + "status.order", "fatal,down,up")
                .property(health + "status.http-mapping.down", 500)
                .property(health + "probes.enabled", true)
                .property(health + "group.strict.include", "kafkaWatchdog,ping")
                .property(health + "group.strict.status.order", "down,up")
                .property(health + "group.strict.status.http-mapping.degraded", 429)
                .bean(new Spans(calls))
                .onRecord(record -> scenario.handle(record, 20))
                .start();

        assertProtected(scenario, service, "orders", Dispatch.CUT);
        assertThat(calls).hasSize(EVICTING_LOAD).doesNotHaveDuplicates();
        assertThat(service.metric("kafka_consumer_coordinator_assigned_partitions"))
                .isEqualTo(2);
        assertThat(get(service, "kafkawatchdog")).startsWith("200").contains(scenario.group());

        stuckLoop(service, "slow", 600_000);
        Wait.until("degraded", () -> get(service, "health").matches("200.*\"DEGRADED\".*"));
        assertThat(get(service, "health/strict")).startsWith("429").contains("DEGRADED");

        stuckLoop(service, "hung", 100);
        Wait.until("down", () -> get(service, "health").matches("500.*\"DOWN\".*"));
        assertThat(List.of(get(service, "health/liveness"), get(service, "health/readiness")))
                .allMatch(answer -> answer.matches("200.*\"UP\".*"));
    }

    @Test
    void aStatusAggregator() {
        Class<?> type = healthType("StatusAggregator");
        // The best of all, where Boot's takes the worst.
        Object optimist =
                Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, (proxy, method, args) -> {
                    if (method.getDeclaringClass() == Object.class) {
                        return method.invoke(this, args);
                    }
                    Set<?> statuses = (Set<?>) args[0];
                    statuses.forEach(status -> calls.add(status.toString()));
                    return statuses.stream()
                            .max(Comparator.comparing(Object::toString))
                            .orElseThrow();
                });
        Service service = withSlowLoop()
                .context(context -> context.getBeanFactory().registerSingleton("optimist", optimist))
                .start();

        stuckLoop(service, "slow", 600_000);

        Wait.until("it is asked about DEGRADED", () -> service.health().equals("UP") && calls.contains("DEGRADED"));
    }

    private static Class<?> healthType(String name) {
        String boot3 = "org.springframework.boot.actuate.health." + name;
        return ClassUtils.resolveClassName(
                ClassUtils.isPresent(boot3, null) ? boot3 : "org.springframework.boot.health.actuate.endpoint." + name,
                null);
    }

    private ServiceBuilder withSlowLoop() {
        return scenario.service().watchdog("listeners.slow.budget", "50ms").watchdog("listeners.slow.warn-at", "100ms");
    }

    /** Polls once and never again. */
    @SuppressWarnings("deprecation") // the only constructor on client 3.9
    private static void stuckLoop(Service service, String name, int interval) {
        Consumer<String, String> consumer = watchdog(service)
                .watch(
                        name,
                        new MockConsumer<>(OffsetResetStrategy.EARLIEST),
                        Map.of("group.id", name, "max.poll.interval.ms", interval));
        consumer.subscribe(List.of(name));
        consumer.poll(Duration.ZERO);
    }

    private static String get(Service service, String path) throws Exception {
        URI address = URI.create("http://127.0.0.1:" + service.port() + "/actuator/" + path);
        HttpResponse<String> response =
                HTTP.send(HttpRequest.newBuilder(address).build(), HttpResponse.BodyHandlers.ofString());
        return response.statusCode() + " " + response.body();
    }
}
