package io.github.kafkawatchdog.autoconfigure;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.internal.consumer.Roster;
import io.github.kafkawatchdog.internal.consumer.Seam;
import io.github.kafkawatchdog.internal.container.FactorySeams;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.apache.kafka.clients.consumer.Consumer;
import org.springframework.kafka.core.ConsumerFactory;

/** The public face of the roster. */
final class DefaultKafkaWatchdog implements KafkaWatchdog {

    private final Roster roster;

    DefaultKafkaWatchdog(Roster roster) {
        this.roster = roster;
    }

    @Override
    public List<ConsumerReport> consumers() {
        return roster.reports();
    }

    @Override
    public List<Unwatched> unwatched() {
        return roster.unwatched();
    }

    @Override
    public List<WatchdogEvent> history() {
        return roster.history();
    }

    @Override
    public <K, V> ConsumerFactory<K, V> protect(ConsumerFactory<K, V> factory) {
        if (roster.tunings().anyEnabled()) {
            FactorySeams.install(factory);
        }
        return factory;
    }

    @Override
    public <K, V> Consumer<K, V> watch(String name, Consumer<K, V> consumer, Map<?, ?> config) {
        Seam<?, ?> existing = Seam.behind(consumer.metrics());
        if ((existing != null && existing.isBound()) || !consumer.subscription().isEmpty()) {
            // Its rebalances would pass unseen, and held records could be handed out after their partition had gone.
            throw new IllegalArgumentException("Consumer '" + name
                    + "' has subscribed or is watched already. Call watch() once, before subscribe().");
        }
        Consumer<K, V> seamed = Seam.around(consumer, Map::of);
        Seam<?, ?> seam = Objects.requireNonNull(Seam.behind(seamed.metrics()));
        return roster.bind(seam, () -> name, ClientSettings.from(config)) != null ? seamed : consumer;
    }
}
