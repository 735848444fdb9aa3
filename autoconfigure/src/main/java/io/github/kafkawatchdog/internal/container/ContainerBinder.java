package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.Roster;
import io.github.kafkawatchdog.internal.consumer.Seam;
import io.github.kafkawatchdog.internal.consumer.Watch;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Quietly;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.context.ApplicationListener;
import org.springframework.kafka.event.ConsumerStartingEvent;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.KafkaEvent;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Binds each container's consumer when its thread starts, and learns how it stopped. */
public final class ContainerBinder implements ApplicationListener<KafkaEvent> {

    private static final int MOST_DEAD = 256;

    private record Bound(MessageListenerContainer parent, MessageListenerContainer child, Thread thread, Watch watch) {}

    private final Roster roster;

    /** By thread, since a container can be started again before its last consumer has stopped. */
    private final Map<Thread, Bound> running = new ConcurrentHashMap<>();

    /** Oldest first. Guarded by this. */
    private final Deque<Bound> dead = new ArrayDeque<>();

    public ContainerBinder(Roster roster) {
        this.roster = roster;
    }

    /** The consumer must be bound before its first poll, whatever executor the application's events use. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    @Override
    public void onApplicationEvent(KafkaEvent event) {
        if (!roster.tunings().anyEnabled() || !(event.getSource() instanceof MessageListenerContainer child)) {
            return;
        }
        if (event instanceof ConsumerStartingEvent) {
            Quietly.run(() -> starting(event.getContainer(MessageListenerContainer.class), child));
        } else if (event instanceof ConsumerStoppedEvent stopped) {
            Quietly.run(() -> stopped(child, stopped.getReason()));
        }
    }

    private void starting(MessageListenerContainer parent, MessageListenerContainer child) {
        String listener = Objects.requireNonNullElse(parent.getListenerId(), "unnamed");
        if (!(child instanceof KafkaMessageListenerContainer<?, ?> container)) {
            roster.leaveAlone(child, new Unwatched(listener, "it is not a classic listener container"));
            return;
        }
        Seam<?, ?> seam = container.metrics().values().stream()
                .findAny()
                .map(Seam::behind)
                .orElse(null);
        if (seam == null) {
            roster.leaveAlone(
                    child,
                    new Unwatched(
                            listener,
                            "its ConsumerFactory is out of reach. Make it a bean, or pass it through KafkaWatchdog.protect()."));
            return;
        }
        if (seam.isBound()) {
            return; // by the watchdog of a child context, which had the event first
        }
        try {
            ClientSettings client = ContainerTraits.clientSettings(container, seam.factoryConfig());
            Watch watch = roster.bind(seam, new ContainerOwner(listener, parent, container), client);
            if (watch == null) {
                roster.leaveAlone(child, new Unwatched(listener, "the watchdog is not enabled for it"));
            } else {
                replaced(new Bound(parent, child, Thread.currentThread(), watch));
            }
        } catch (RuntimeException | LinkageError e) {
            roster.leaveAlone(
                    child,
                    new Unwatched(
                            listener,
                            "its settings could not be read: " + e.getClass().getName()));
            throw e;
        }
    }

    /** A new consumer takes the place of a dead one of the same container, or of its namesake. */
    private synchronized void replaced(Bound next) {
        running.values().removeIf(bound -> !bound.thread.isAlive() && dead.add(bound));
        dead.removeIf(old -> {
            boolean namesake = old.watch.id().group().equals(next.watch.id().group())
                    && Objects.equals(old.child.getListenerId(), next.child.getListenerId());
            boolean dropped = old.parent == next.parent
                    && next.parent instanceof ConcurrentMessageListenerContainer<?, ?> concurrent
                    && !concurrent.getContainers().contains(old.child);
            if (namesake || dropped) {
                roster.retire(old.watch);
            }
            return namesake || dropped;
        });
        running.put(next.thread, next);
    }

    private synchronized void stopped(MessageListenerContainer child, ConsumerStoppedEvent.Reason reason) {
        roster.forgetUnwatched(child);
        Bound bound = running.remove(Thread.currentThread());
        if (bound == null) {
            return;
        }
        if (reason == ConsumerStoppedEvent.Reason.NORMAL) {
            roster.retire(bound.watch);
            return;
        }
        // After the others, a new process would meet the same record, rival or permissions.
        bound.watch.died("its container stopped: " + explain(reason), reason == ConsumerStoppedEvent.Reason.ERROR);
        dead.add(bound);
        if (dead.size() > MOST_DEAD) {
            roster.retire(dead.remove().watch);
        }
    }

    private static String explain(ConsumerStoppedEvent.Reason reason) {
        return switch (reason) {
            case ERROR -> "a java.lang.Error was thrown on the consumer's thread";
            case FENCED -> "it was fenced by another instance";
            case AUTH -> "authentication or authorization failed";
            case NO_OFFSET -> "there is no committed offset, and auto.offset.reset is none";
            default -> "abnormally, as an error handler does";
        };
    }
}
