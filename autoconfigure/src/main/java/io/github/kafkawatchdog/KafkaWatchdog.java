package io.github.kafkawatchdog;

import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.springframework.kafka.core.ConsumerFactory;

/** The watchdog, as a bean. It is there with {@code kafka.watchdog.enabled=false} too, and then changes nothing. */
public interface KafkaWatchdog {

    /**
     * Returns a snapshot of each watched consumer. Never calls a consumer or the network.
     *
     * @return the reports, by listener and client
     */
    List<ConsumerReport> consumers();

    /**
     * Returns the running containers that are left alone.
     *
     * @return each one, with the reason
     */
    List<Unwatched> unwatched();

    /**
     * Returns the last 50 each of warnings, recoveries, rebalances, requests, graceful departures and other departures.
     *
     * @return the events, oldest first
     */
    List<WatchdogEvent> history();

    /**
     * Protects the containers that use a factory which the watchdog cannot find, because it is neither a bean nor set
     * on a container factory bean. Also for a factory that takes no post-processors. Call it before they start.
     *
     * @param factory the factory
     * @param <K> the key type
     * @param <V> the value type
     * @return the factory to give to the containers: the same one if it takes post-processors
     */
    <K, V> ConsumerFactory<K, V> protect(ConsumerFactory<K, V> factory);

    /**
     * Gives a hand-written poll loop a budget, meters and health. Each poll returns a slice, so the loop may read it
     * in any way. Use only the returned consumer from then on, and close it.
     *
     * @param name stands for a listener id in settings, meters and logs
     * @param consumer a consumer that has not subscribed yet
     * @param config the settings that it was made with, which a consumer does not tell
     * @param <K> the key type
     * @param <V> the value type
     * @return the watched consumer
     * @throws IllegalArgumentException if the consumer has subscribed or is watched already, or has a group that the
     *     settings lack
     */
    <K, V> Consumer<K, V> watch(String name, Consumer<K, V> consumer, Map<?, ?> config);
}
