package io.github.kafkawatchdog.testkit;

import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.util.Arrays;
import java.util.Collection;
import java.util.List;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.expression.Expression;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.listener.MessageListenerContainer;

/** A running instance of the application, seen as its operator would see it. */
public final class Service implements AutoCloseable {

    /** An expression, since the health classes differ in package between Boot 3 and 4. */
    private static final Expression STATUS = new SpelExpressionParser().parseExpression("health().status.code");

    private final String name;
    private final ConfigurableApplicationContext context;
    private final Relay network;
    private final Ledger ledger;
    private final Collection<Object> events;
    private final List<Tap> taps;
    private volatile boolean killed;

    Service(
            String name,
            ConfigurableApplicationContext context,
            Relay network,
            Ledger ledger,
            Collection<Object> events,
            List<Tap> taps) {
        this.name = name;
        this.context = context;
        this.network = network;
        this.ledger = ledger;
        this.events = events;
        this.taps = taps;
    }

    /** Unique, and the start of its client ids. */
    public String name() {
        return name;
    }

    public ConfigurableApplicationContext context() {
        return context;
    }

    public <T> T bean(Class<T> type) {
        return context.getBean(type);
    }

    /** The container of the listener {@value ServiceBuilder#LISTENER_ID}. */
    public MessageListenerContainer container() {
        return bean(KafkaListenerEndpointRegistry.class).getListenerContainer(ServiceBuilder.LISTENER_ID);
    }

    /**
     * Sends records so that one fetch brings them all. A pause alone will not do: a fetch from before it waits at the
     * broker, and returns with the first record to arrive.
     *
     * <p>Under the consumer protocol, one fetch can still come in one poll for each partition: the client's network
     * thread buffers the partitions one by one, and the first wakes the poll.
     */
    public void inOneFetch(Runnable send) {
        container().pause();
        Wait.until("the pause", container()::isContainerPaused);
        taps.forEach(Tap::awaitFetchesInFlight);
        send.run();
        container().resume();
    }

    /** This instance's own link to the broker. */
    public Relay network() {
        return network;
    }

    /** The port of a service that was built with {@link ServiceBuilder#web}. */
    public int port() {
        return context.getEnvironment().getRequiredProperty("local.server.port", Integer.class);
    }

    /** The top-level status of the health endpoint, such as {@code UP}. */
    public String health() {
        return STATUS.getValue(context.getBean("healthEndpoint"), String.class);
    }

    public String scrape() {
        return bean(PrometheusMeterRegistry.class).scrape();
    }

    /** The sum of the Prometheus series with this name and these labels, each written {@code key=value}. */
    public double metric(String name, String... labels) {
        return scrape().lines()
                .filter(line -> line.startsWith(name + "{") || line.startsWith(name + " "))
                .filter(line ->
                        Arrays.stream(labels).allMatch(label -> line.contains(label.replaceFirst("=", "=\"") + '"')))
                .map(line -> Double.valueOf(line.substring(line.lastIndexOf(' ') + 1)))
                .reduce(Double::sum)
                .orElseThrow(() -> new AssertionError("No series " + name + Arrays.toString(labels)));
    }

    /** The application events, or their payloads, of this type so far. */
    public <T> List<T> events(Class<T> type) {
        return events.stream().filter(type::isInstance).map(type::cast).toList();
    }

    public List<Handling> handlings() {
        return ledger.handlings().stream()
                .filter(handling -> handling.isBy(name))
                .toList();
    }

    /**
     * Dies as far as anyone else can tell: no commit, no leave, no more work. The severed relay keeps its port, so that
     * clients that are still closing cannot reach the broker through a later relay.
     */
    public void kill() {
        killed = true;
        network.sever();
        ledger.killed(name);
        Thread closer = new Thread(context::close, name + "-closing");
        closer.setDaemon(true);
        closer.start();
    }

    /** Shuts down gracefully. */
    @Override
    public void close() {
        if (!killed) {
            network.restore();
            context.close();
            network.close();
        }
    }
}
