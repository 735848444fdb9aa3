package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One watched consumer and its container, from the start of its thread until it is retired. */
final class Binding {

    private static final AtomicLong count = new AtomicLong();

    final ConsumerSlot slot;
    final MessageListenerContainer child;
    final ConsumerProxy<?, ?> proxy;
    final ConsumerMonitor monitor;
    final Thread thread = Thread.currentThread();

    /** Whether the container was a bean or in a registry when it started. */
    final boolean declared;

    volatile boolean stopping;

    /** Whether it began to stop on an error of its own, before anything had stopped its container. */
    volatile boolean failed;

    /** Whether it is dead only because its container did not say that the stop was asked for. */
    volatile boolean stoppedAbnormally;

    private final long number = count.incrementAndGet();

    Binding(
            ConsumerSlot slot,
            MessageListenerContainer child,
            ConsumerProxy<?, ?> proxy,
            ConsumerMonitor monitor,
            boolean declared) {
        this.slot = slot;
        this.child = child;
        this.proxy = proxy;
        this.monitor = monitor;
        this.declared = declared;
    }

    /** A container can be started again before its last consumer has stopped. */
    boolean restarted(Binding old) {
        return number > old.number && slot.restarts(old.slot);
    }

    boolean wasAskedToStop() {
        return !child.isRunning() && child.isInExpectedState();
    }
}
