package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.util.List;
import org.apache.kafka.clients.consumer.Consumer;
import org.jspecify.annotations.Nullable;

/** An owner that can call its listener from more threads than its own. */
public interface WorkersOwner extends Owner {

    /** Returns why workers could lose or reorder this owner's records, or null if they cannot. */
    @Nullable
    String whyNoWorkers(ClientSettings client);

    /** Gives the owner's consumer workers, and adds what start-up must say of them. If that throws, it has none. */
    <K, V> Workers<K, V> startWorkers(
            Consumer<K, V> consumer, Settings settings, ClientSettings client, Ticker ticker, List<String> warnings);

    /** Starts the workers that the settings ask for. If there can be none, returns null and adds a warning that says why. */
    static <K, V> @Nullable Workers<K, V> start(
            Owner owner,
            Consumer<K, V> consumer,
            Settings settings,
            ClientSettings client,
            Ticker ticker,
            List<String> warnings) {
        if (!settings.needsWorkers()) {
            return null;
        }
        String whyNot = "a hand-written poll loop calls its own code";
        if (owner instanceof WorkersOwner container) {
            try {
                whyNot = settings.observe()
                        ? "mode is observe, which never changes what is delivered"
                        : container.whyNoWorkers(client);
                if (whyNot == null) {
                    return container.startWorkers(consumer, settings, client, ticker, warnings);
                }
            } catch (RuntimeException | LinkageError | OutOfMemoryError e) {
                whyNot = "they could not be started: " + e;
            }
        }
        warnings.add(settings.workersRefused(whyNot));
        return null;
    }
}
