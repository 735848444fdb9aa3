package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.Seam;
import io.github.kafkawatchdog.internal.consumer.Watch;
import java.util.concurrent.atomic.AtomicLong;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One watched consumer and its container, from the start of its thread until it is retired. */
final class Binding {

    private static final AtomicLong count = new AtomicLong();

    final Post post;
    final MessageListenerContainer child;
    final Seam<?, ?> seam;
    final Watch watch;
    final Thread thread = Thread.currentThread();

    /** Whether the container was a bean or in a registry when it started. */
    final boolean declared;

    volatile boolean stopping;

    /** Whether it is dead only because its container did not say that the stop was asked for. */
    volatile boolean stoppedAbnormally;

    private final long number = count.incrementAndGet();

    Binding(Post post, MessageListenerContainer child, Seam<?, ?> seam, Watch watch, boolean declared) {
        this.post = post;
        this.child = child;
        this.seam = seam;
        this.watch = watch;
        this.declared = declared;
    }

    /** A container can be started again before its last consumer has stopped. */
    boolean restarted(Binding old) {
        return number > old.number && post.restarts(old.post);
    }

    boolean wasAskedToStop() {
        return !child.isRunning() && child.isInExpectedState();
    }
}
