package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.Seam;
import io.github.kafkawatchdog.internal.consumer.Watch;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One watched consumer and its container, from the start of its thread until it is retired. */
final class Binding {

    private static final AtomicLong count = new AtomicLong();

    final MessageListenerContainer parent;
    final MessageListenerContainer child;
    final Seam<?, ?> seam;
    final Watch watch;
    final Thread thread = Thread.currentThread();

    /** Whether the container was a bean or in a registry when it started. */
    final boolean declared;

    volatile boolean stopping;

    private final long number = count.incrementAndGet();
    private final int concurrency;

    /** An id is not enough: Cloud Stream gives one id to every binding of a destination, in whatever cluster. */
    private final List<@Nullable Object> job;

    Binding(
            MessageListenerContainer parent,
            MessageListenerContainer child,
            Seam<?, ?> seam,
            Watch watch,
            @Nullable Object cluster,
            boolean declared) {
        ContainerProperties properties = child.getContainerProperties();
        this.parent = parent;
        this.child = child;
        this.seam = seam;
        this.watch = watch;
        this.declared = declared;
        this.concurrency = parent instanceof ConcurrentMessageListenerContainer<?, ?> it ? it.getConcurrency() : 1;
        this.job = Arrays.asList(
                child.getListenerId(),
                watch.id().group(),
                cluster,
                Arrays.toString(properties.getTopics()),
                String.valueOf(properties.getTopicPattern()));
    }

    /** Whether this is the same job started again, or the same container started again at another size. */
    boolean replaces(Binding old) {
        return number > old.number && (job.equals(old.job) || (parent == old.parent && concurrency != old.concurrency));
    }
}
