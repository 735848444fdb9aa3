package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.client.Wakeups;
import io.github.kafkawatchdog.internal.workers.schedule.PumpSignal;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * The real client, for the pump's thread alone.
 *
 * <p>Workers end the pump's poll with {@code wakeup()}, and one that comes a moment late hits the next blocking call
 * instead. So the container's wakeups are noted in a flag first, and a call that is woken without it is made again.
 */
final class PumpClient<K, V> {

    private final Consumer<K, V> client;
    private final PumpSignal signal;
    private final AtomicBoolean containerWoke = new AtomicBoolean();
    private boolean inCallback;

    PumpClient(Consumer<K, V> client, PumpSignal signal) {
        this.client = client;
        this.signal = signal;
    }

    /** For calls that never block. */
    Consumer<K, V> direct() {
        return client;
    }

    /** The container's wakeup. Any thread may call it. */
    void wakeup() {
        containerWoke.set(true);
        client.wakeup();
    }

    void throwIfWoken() {
        if (containerWoke.getAndSet(false)) {
            throw new WakeupException();
        }
    }

    ConsumerRecords<K, V> poll(Duration timeout) {
        try {
            return client.poll(signal.pollBegins(client::wakeup) ? timeout : Duration.ZERO);
        } catch (WakeupException wakeup) {
            throwIfWoken();
            return ConsumerRecords.empty();
        } finally {
            signal.pollEnded();
        }
    }

    /**
     * Runs a rebalance callback, in which no wakeup ends a call. The client would skip the rest of that step, and could keep
     * partitions that it has reported as revoked.
     */
    void inCallback(Runnable callback) {
        signal.pollEnded();
        inCallback = true;
        try {
            callback.run();
        } finally {
            inCallback = false;
        }
    }

    /** Makes a call that only the container's wakeup ends. */
    <T extends @Nullable Object> T call(Function<Consumer<K, V>, T> call) {
        return inCallback ? callIgnoringWakeups(call) : Wakeups.repeating(() -> call.apply(client), this::throwIfWoken);
    }

    /** Makes a call that no wakeup ends. The container gets its own at its next poll. */
    <T extends @Nullable Object> T callIgnoringWakeups(Function<Consumer<K, V>, T> call) {
        return Wakeups.repeating(() -> call.apply(client), () -> {});
    }
}
