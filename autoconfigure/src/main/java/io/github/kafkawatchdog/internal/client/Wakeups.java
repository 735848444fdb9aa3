package io.github.kafkawatchdog.internal.client;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** A wakeup is meant for a call of the application's, so the watchdog's own calls pass it on to the next one. */
public final class Wakeups {

    private Wakeups() {}

    /** Makes the call again each time that it is woken, unless {@code woken} throws. */
    public static <T extends @Nullable Object> T repeating(Supplier<T> call, Runnable woken) {
        while (true) {
            try {
                return call.get();
            } catch (WakeupException wakeup) {
                woken.run();
            }
        }
    }

    /** Makes the call again if it is woken, and then wakes the client again. */
    public static <T extends @Nullable Object> T deferring(Consumer<?, ?> client, Supplier<T> call) {
        AtomicBoolean woken = new AtomicBoolean();
        try {
            return repeating(call, () -> woken.set(true));
        } finally {
            if (woken.get()) {
                client.wakeup();
            }
        }
    }

    public static void runDeferring(Consumer<?, ?> client, Runnable call) {
        deferring(client, () -> {
            call.run();
            return true;
        });
    }
}
