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
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.springframework.context.ApplicationListener;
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
            Quietly.run(leftAlone::forgetStopped);
        }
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
        Watch watch = roster.bind(seam, new ContainerOwner(parent, child, decorated), ClientSettings.from(config));
        if (watch == null) {
            leaveAlone(parent, LeftAlone.DISABLED);
        } else {
            Object cluster = config.get(ConsumerConfig.BOOTSTRAP_SERVERS_CONFIG);
            started(new Binding(
                    parent, child, seam, watch, cluster, inventory.containers().contains(parent)));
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
            binding.seam.onFailure(() -> stopFailed(binding));
        }
    }

    private synchronized void stopFailed(Binding binding) {
        boolean asked = !binding.child.isRunning() && binding.child.isInExpectedState();
        ended(binding, asked ? ConsumerStoppedEvent.Reason.NORMAL : ConsumerStoppedEvent.Reason.ABNORMAL);
    }

    private synchronized void stopped(ConsumerStoppedEvent.Reason reason) {
        Binding binding = running.remove(Thread.currentThread());
        if (binding != null) {
            ended(binding, reason);
            sweep();
        }
    }

    private void ended(Binding binding, ConsumerStoppedEvent.Reason reason) {
        if (reason == ConsumerStoppedEvent.Reason.NORMAL) {
            roster.retire(binding.watch);
            return;
        }
        // After the others, a new process would meet the same record, rival or permissions.
        binding.watch.died("its container stopped: " + explain(reason), reason == ConsumerStoppedEvent.Reason.ERROR);
        dead.add(binding);
    }

    private void vanished(Binding binding) {
        if (binding.stopping) {
            stopFailed(binding);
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
        for (Binding old : List.copyOf(dead)) {
            if (dead.size() > MOST_DEAD
                    || (old.declared && !declared.contains(old.parent))
                    || running.values().stream().anyMatch(next -> next.replaces(old))) {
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
            default -> "abnormally, as an error handler does";
        };
    }
}
