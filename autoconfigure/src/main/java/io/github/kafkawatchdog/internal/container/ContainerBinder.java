package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.Roster;
import io.github.kafkawatchdog.internal.consumer.Seam;
import io.github.kafkawatchdog.internal.consumer.Watch;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.Quietly;
import io.github.kafkawatchdog.report.Unwatched;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationListener;
import org.springframework.kafka.event.ConsumerFailedToStartEvent;
import org.springframework.kafka.event.ConsumerStartingEvent;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.ConsumerStoppingEvent;
import org.springframework.kafka.event.KafkaEvent;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Binds each container's consumer when its thread starts, and learns how it stopped.
 *
 * <p>One that stopped on an error stays on the roster, as dead, until another takes its place or its container is
 * unregistered. The events arrive on the consumer's own thread.
 */
public final class ContainerBinder implements ApplicationListener<KafkaEvent> {

    private static final int MOST_DEAD = 256;
    private static final String ABNORMALLY = "abnormally, as an error handler does";

    private final Roster roster;
    private final Inventory inventory;
    private final LeftAlone leftAlone;

    /** By thread, since a container can be started again before its last consumer has stopped. Guarded by this. */
    private final Map<Thread, Binding> running = new HashMap<>();

    /** Oldest first. Guarded by this. */
    private final Set<Binding> dead = new LinkedHashSet<>();

    public ContainerBinder(Roster roster, Inventory inventory, LeftAlone leftAlone) {
        this.roster = roster;
        this.inventory = inventory;
        this.leftAlone = leftAlone;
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
        } else if (event instanceof ConsumerStoppingEvent) {
            Quietly.run(this::stopping);
        } else if (event instanceof ConsumerStoppedEvent stopped) {
            Quietly.run(() -> stopped(stopped.getReason()));
            Quietly.run(() -> leftAlone.forgetIfStopped(event.getContainer(MessageListenerContainer.class)));
        } else if (event instanceof ConsumerFailedToStartEvent) {
            Quietly.run(() -> waitingForAThread(event.getContainer(MessageListenerContainer.class), child));
        }
    }

    private void waitingForAThread(MessageListenerContainer parent, MessageListenerContainer child) {
        leftAlone.name(
                child,
                new Unwatched(ContainerTraits.listener(parent), LeftAlone.NO_THREAD),
                () -> child.isRunning() && !isBound(child));
    }

    private synchronized boolean isBound(MessageListenerContainer child) {
        return running.values().stream().anyMatch(it -> it.child == child);
    }

    private void starting(MessageListenerContainer parent, MessageListenerContainer child) {
        if (!(child instanceof KafkaMessageListenerContainer<?, ?> container)) {
            leaveAlone(parent, LeftAlone.SHARE);
            return;
        }
        Seam.Found found = Seam.behind(container::metrics);
        if (found == null) {
            leaveAlone(parent, LeftAlone.OUT_OF_REACH);
        } else if (found.seam().claim()) { // unless the watchdog of a child context had the event first
            try {
                bind(parent, container, found);
            } catch (RuntimeException | LinkageError e) {
                leaveAlone(
                        parent,
                        "its settings could not be read: " + e.getClass().getName());
                throw e;
            }
        }
    }

    private void bind(MessageListenerContainer parent, KafkaMessageListenerContainer<?, ?> child, Seam.Found found) {
        Seam<?, ?> seam = found.seam();
        Map<Object, Object> config = ContainerTraits.config(child, seam.factoryConfig());
        boolean decorated = !found.holder().equals(KafkaMessageListenerContainer.class.getName());
        Post post = Post.of(parent, child, config);
        // First, so that the meters of the dead have gone when their successor's are named.
        retireDead(old -> post.restarts(old.post) || post.covers(old.post));
        Watch watch =
                roster.bind(seam, new ContainerOwner(parent, child, config, decorated), ClientSettings.from(config));
        if (watch == null) {
            leaveAlone(parent, LeftAlone.DISABLED);
        } else {
            started(new Binding(post, child, seam, watch, inventory.containers().contains(parent)));
        }
    }

    private void leaveAlone(MessageListenerContainer container, String why) {
        leftAlone.name(container, new Unwatched(ContainerTraits.listener(container), why), container::isRunning);
    }

    private synchronized void started(Binding binding) {
        Binding lastOnThisThread = running.put(binding.thread, binding);
        if (lastOnThisThread != null) {
            vanished(lastOnThisThread);
        }
        sweep();
    }

    /**
     * If the last commit throws, as it does after an eviction, the container neither closes its consumer nor says that
     * it has stopped.
     */
    private synchronized void stopping() {
        Binding binding = running.get(Thread.currentThread());
        if (binding != null) {
            binding.stopping = true;
            binding.seam.onFailure(() -> ended(binding, null));
        }
    }

    private synchronized void stopped(ConsumerStoppedEvent.Reason reason) {
        Binding binding = running.remove(Thread.currentThread());
        if (binding != null) {
            ended(binding, reason == ConsumerStoppedEvent.Reason.NORMAL ? null : reason);
            sweep();
        }
    }

    /** Without a reason, the container's state decides: spring-kafka 3 calls even an abnormal stop normal. */
    private synchronized void ended(Binding binding, ConsumerStoppedEvent.@Nullable Reason reason) {
        if (reason == null && binding.child.isInExpectedState()) {
            roster.retire(binding.watch);
            return;
        }
        binding.stoppedAbnormally = reason == null;
        // After the others, a new process would meet the same record, rival or permissions.
        binding.watch.died(
                "its container stopped: " + (reason != null ? explain(reason) : ABNORMALLY),
                reason == ConsumerStoppedEvent.Reason.ERROR);
        dead.add(binding);
    }

    private void vanished(Binding binding) {
        if (binding.stopping) {
            ended(binding, null);
        } else {
            binding.watch.died("its thread \"" + binding.thread.getName() + "\" ended without closing it", true);
            dead.add(binding);
        }
    }

    /** Notes the threads that have ended without a word, and retires the dead that nobody misses. */
    synchronized void sweep() {
        for (Binding binding : List.copyOf(running.values())) {
            if (!binding.thread.isAlive()) {
                running.remove(binding.thread);
                vanished(binding);
            }
        }
        Set<MessageListenerContainer> declared = dead.isEmpty() ? Set.of() : inventory.containers();
        retireDead(old -> dead.size() > MOST_DEAD
                || (old.declared && !declared.contains(old.post.parent()))
                // A container wakes its consumer first, and only then notes that the stop is a normal one.
                || (old.stoppedAbnormally && old.wasAskedToStop())
                || running.values().stream().anyMatch(next -> next.restarted(old)));
    }

    private synchronized void retireDead(Predicate<Binding> unmissed) {
        for (Binding old : List.copyOf(dead)) {
            if (unmissed.test(old)) {
                dead.remove(old);
                roster.retire(old.watch);
            }
        }
    }

    private static String explain(ConsumerStoppedEvent.Reason reason) {
        return switch (reason) {
            case ERROR -> "a java.lang.Error was thrown on the consumer's thread";
            case FENCED -> "it was fenced by another instance";
            case AUTH -> "authentication or authorization failed";
            case NO_OFFSET -> "there is no committed offset, and auto.offset.reset is none";
            default -> ABNORMALLY;
        };
    }
}
