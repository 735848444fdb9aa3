package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.FaultGuard;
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

    private final ConsumerRegistry registry;
    private final ContainerInventory inventory;
    private final UnwatchedContainers unwatchedContainers;

    /** By thread, since a container can be started again before its last consumer has stopped. Guarded by this. */
    private final Map<Thread, Binding> running = new HashMap<>();

    /** Oldest first. Guarded by this. */
    private final Set<Binding> dead = new LinkedHashSet<>();

    public ContainerBinder(
            ConsumerRegistry registry, ContainerInventory inventory, UnwatchedContainers unwatchedContainers) {
        this.registry = registry;
        this.inventory = inventory;
        this.unwatchedContainers = unwatchedContainers;
    }

    /** The consumer must be bound before its first poll, whatever executor the application's events use. */
    @Override
    public boolean supportsAsyncExecution() {
        return false;
    }

    @Override
    public void onApplicationEvent(KafkaEvent event) {
        if (!registry.settingsByListener().anyEnabled()
                || !(event.getSource() instanceof MessageListenerContainer child)) {
            return;
        }
        if (event instanceof ConsumerStartingEvent) {
            FaultGuard.run(() -> starting(event.getContainer(MessageListenerContainer.class), child));
        } else if (event instanceof ConsumerStoppingEvent) {
            FaultGuard.run(this::stopping);
        } else if (event instanceof ConsumerStoppedEvent stopped) {
            FaultGuard.run(() -> stopped(stopped.getReason()));
            FaultGuard.run(
                    () -> unwatchedContainers.forgetIfStopped(event.getContainer(MessageListenerContainer.class)));
        } else if (event instanceof ConsumerFailedToStartEvent) {
            FaultGuard.run(() -> waitingForAThread(event.getContainer(MessageListenerContainer.class), child));
        }
    }

    private void waitingForAThread(MessageListenerContainer parent, MessageListenerContainer child) {
        unwatchedContainers.name(
                child,
                new Unwatched(ContainerTraits.listener(parent), UnwatchedContainers.NO_THREAD),
                () -> child.isRunning() && !isBound(child));
    }

    private synchronized boolean isBound(MessageListenerContainer child) {
        return running.values().stream().anyMatch(it -> it.child == child);
    }

    private void starting(MessageListenerContainer parent, MessageListenerContainer child) {
        if (!(child instanceof KafkaMessageListenerContainer<?, ?> container)) {
            leaveAlone(parent, UnwatchedContainers.SHARE);
            return;
        }
        ConsumerProxy.Found found = ConsumerProxy.behind(container::metrics);
        if (found == null) {
            leaveAlone(parent, UnwatchedContainers.OUT_OF_REACH);
        } else if (found.proxy().claim()) { // unless the watchdog of a child context had the event first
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

    private void bind(
            MessageListenerContainer parent, KafkaMessageListenerContainer<?, ?> child, ConsumerProxy.Found found) {
        ConsumerProxy<?, ?> seam = found.proxy();
        Map<Object, Object> config = ContainerTraits.config(child, seam.factoryConfig());
        boolean decorated = !found.holder().equals(KafkaMessageListenerContainer.class.getName());
        ConsumerSlot slot = ConsumerSlot.of(parent, child, config);
        // First, so that the meters of the dead have gone when their successor's are named.
        retireDead(old -> slot.restarts(old.slot) || slot.covers(old.slot));
        ConsumerMonitor watch =
                registry.bind(seam, new ContainerOwner(parent, child, config, decorated), ClientSettings.from(config));
        if (watch == null) {
            leaveAlone(parent, UnwatchedContainers.DISABLED);
        } else {
            started(new Binding(slot, child, seam, watch, inventory.containers().contains(parent)));
        }
    }

    private void leaveAlone(MessageListenerContainer container, String why) {
        unwatchedContainers.name(
                container, new Unwatched(ContainerTraits.listener(container), why), container::isRunning);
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
            registry.retire(binding.watch);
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
                || (old.declared && !declared.contains(old.slot.parent()))
                // A container wakes its consumer first, and only then notes that the stop is a normal one.
                || (old.stoppedAbnormally && old.wasAskedToStop())
                || running.values().stream().anyMatch(next -> next.restarted(old)));
    }

    private synchronized void retireDead(Predicate<Binding> unmissed) {
        for (Binding old : List.copyOf(dead)) {
            if (unmissed.test(old)) {
                dead.remove(old);
                registry.retire(old.watch);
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
