package io.github.kafkawatchdog.bench.rig;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.springframework.boot.Banner;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.PayloadApplicationEvent;
import org.springframework.context.annotation.Bean;
import org.springframework.core.annotation.AliasFor;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.CommonErrorHandler;
import org.springframework.kafka.listener.ConsumerAwareRebalanceListener;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.listener.MessageListenerContainer;
import org.springframework.kafka.support.KafkaUtils;
import org.springframework.util.backoff.FixedBackOff;

/** A Spring Boot application with a Prometheus registry, to which {@code @KafkaListener}s are added as it runs. */
public final class Service implements Library, AutoCloseable {

    public enum Mode {
        STOCK,
        OBSERVE,
        PROTECT
    }

    private static final AtomicInteger LISTENERS = new AtomicInteger();
    private static final Map<String, Handler> HANDLERS = new ConcurrentHashMap<>();
    private static final Map<String, Handler> BY_GROUP = new ConcurrentHashMap<>();

    private final ConfigurableApplicationContext context;
    private final KafkaListenerEndpointRegistry registry;
    private final Queue<WatchdogEvent> events = new ConcurrentLinkedQueue<>();

    public Service(Mode mode, Class<?>... moreConfiguration) {
        this(mode, Map.of(), moreConfiguration);
    }

    public Service(Mode mode, Map<String, Object> properties, Class<?>... moreConfiguration) {
        this(mode, properties, new SpringApplicationBuilder(Application.class).sources(moreConfiguration));
    }

    public Service(Mode mode, Map<String, Object> properties, CommonErrorHandler errorHandler) {
        this(
                mode,
                properties,
                new SpringApplicationBuilder(Application.class)
                        .initializers(
                                context -> context.getBeanFactory().registerSingleton("errorHandler", errorHandler)));
    }

    /** Its error handler makes so many attempts, and then tells a handler of the record's group that it gave up. */
    public static Service retrying(Mode mode, Map<String, Object> properties, int attempts, Duration backOff) {
        return new Service(
                mode,
                properties,
                new DefaultErrorHandler(
                        (record, failure) ->
                                BY_GROUP.get(KafkaUtils.getConsumerGroupId()).gaveUp(),
                        new FixedBackOff(backOff.toMillis(), attempts - 1)));
    }

    private Service(Mode mode, Map<String, Object> properties, SpringApplicationBuilder application) {
        context = application
                .bannerMode(Banner.Mode.OFF)
                .registerShutdownHook(false)
                .properties(
                        mode == Mode.STOCK ? "kafka.watchdog.enabled=false" : "kafka.watchdog.mode=" + mode,
                        // Boot's copy of the client's meters costs both sides a thread a consumer, and adds noise.
                        "spring.autoconfigure.exclude="
                                + "org.springframework.boot.kafka.autoconfigure.metrics.KafkaMetricsAutoConfiguration",
                        "management.metrics.use-global-registry=false")
                .properties(properties)
                .run();
        registry = context.getBean(KafkaListenerEndpointRegistry.class);
        registry.setAlwaysStartAfterRefresh(false);
        context.addApplicationListener(event -> {
            if (event instanceof PayloadApplicationEvent<?> it && it.getPayload() instanceof WatchdogEvent payload) {
                events.add(payload);
            }
        });
    }

    /** The events that the watchdog has published so far. */
    public List<WatchdogEvent> events() {
        return List.copyOf(events);
    }

    public KafkaWatchdog watchdog() {
        return context.getBean(KafkaWatchdog.class);
    }

    /** Scrapes the registry as Prometheus would, and counts the series. */
    public long scrapeSeries() {
        return context.getBean(PrometheusMeterRegistry.class)
                .scrape()
                .lines()
                .filter(line -> !line.startsWith("#"))
                .count();
    }

    /** Declares a listener, and returns its container, not yet started. */
    public MessageListenerContainer declare(Seat seat, Handler handler) {
        String id = "listener" + LISTENERS.incrementAndGet();
        HANDLERS.put(id, handler);
        BY_GROUP.put(seat.group(), handler);
        Endpoint endpoint =
                seat.style() == Seat.Style.RECORD ? new OnRecord(id, seat, handler) : new OnBatch(id, seat, handler);
        context.getAutowireCapableBeanFactory().initializeBean(endpoint, id);
        return registry.getListenerContainer(id);
    }

    @Override
    public Member join(Seat seat, Handler handler) {
        return start(declare(seat, handler));
    }

    public Member start(MessageListenerContainer container) {
        container.start();
        return new Member() {
            @Override
            public double bytesRead() {
                return container.metrics().values().stream()
                        .mapToDouble(Member::bytesRead)
                        .sum();
            }

            @Override
            public int limit() {
                return watchdog().consumers().stream()
                        .filter(report -> report.id().listener().equals(container.getListenerId()))
                        .map(report -> report.work().workers())
                        .filter(Objects::nonNull)
                        .mapToInt(ConsumerReport.Workers::count)
                        .sum();
            }

            @Override
            public void close() {
                container.stop();
                registry.unregisterListenerContainer(container.getListenerId());
            }
        };
    }

    @Override
    public void close() {
        context.close();
    }

    @EnableAutoConfiguration
    static class Application {

        /** Evictions are counted from the client's own callback, never from what the watchdog says. */
        @Bean
        ConsumerAwareRebalanceListener evictions() {
            return new ConsumerAwareRebalanceListener() {
                @Override
                public void onPartitionsLost(Consumer<?, ?> consumer, Collection<TopicPartition> partitions) {
                    // Spring names a consumer's thread after its listener.
                    HANDLERS.get(Thread.currentThread().getName().split("-")[0]).evicted();
                }
            };
        }
    }

    @Retention(RetentionPolicy.RUNTIME)
    @KafkaListener(
            id = "#{__listener.id}",
            groupId = "#{__listener.group}",
            topics = "#{__listener.topic}",
            properties = "#{__listener.properties}",
            autoStartup = "false")
    @interface Seated {

        @AliasFor(annotation = KafkaListener.class)
        String batch();
    }

    /** What {@link Seated} reads. */
    public abstract static class Endpoint {

        public final String id;
        public final String topic;
        public final String group;
        public final String[] properties;
        final Handler handler;

        Endpoint(String id, Seat seat, Handler handler) {
            this.id = id;
            this.topic = seat.source().topic();
            this.group = seat.group();
            this.properties =
                    seat.settings().entrySet().stream().map(Object::toString).toArray(String[]::new);
            this.handler = handler;
        }
    }

    public static final class OnRecord extends Endpoint {

        OnRecord(String id, Seat seat, Handler handler) {
            super(id, seat, handler);
        }

        @Seated(batch = "false")
        public void receive(ConsumerRecord<String, String> record) {
            handler.handle(record);
        }
    }

    public static final class OnBatch extends Endpoint {

        private final boolean breaks;

        OnBatch(String id, Seat seat, Handler handler) {
            super(id, seat, handler);
            this.breaks = seat.style() == Seat.Style.SAFE_BREAK;
        }

        @Seated(batch = "true")
        public void receive(List<ConsumerRecord<String, String>> records) {
            (breaks ? Budget.within(records) : records).forEach(handler::handle);
        }
    }
}
