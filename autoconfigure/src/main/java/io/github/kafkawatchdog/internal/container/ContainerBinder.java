package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.container.workers.FailedCalls;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.monitor.Death;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.context.ApplicationListener;
import org.springframework.core.Ordered;
import org.springframework.kafka.event.ConsumerFailedToStartEvent;
import org.springframework.kafka.event.ConsumerPausedEvent;
import org.springframework.kafka.event.ConsumerStartingEvent;
import org.springframework.kafka.event.ConsumerStoppedEvent;
import org.springframework.kafka.event.ConsumerStoppingEvent;
import org.springframework.kafka.event.KafkaEvent;
import org.springframework.kafka.listener.KafkaMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/**
 * Binds each container's consumer when its thread starts, and learns how it stopped.
 *
 * <p>One that stopped on an error stays listed, as dead, until another takes its place or its container is
 * unregistered. The events arrive on the consumer's own thread.
 */
public final class ContainerBinder implements ApplicationListener<KafkaEvent>, Ordered {

    private static final int MOST_DEAD = 256;

    /** A container wakes its consumer first, and only then notes that the stop is a normal one. */
    private static final Duration WAIT_FOR_CONTAINER = Duration.ofMillis(200);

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

    /** Workers must have ended their calls before the application hears that their consumer is stopping. */
    @Override
    public int getOrder() {
        return HIGHEST_PRECEDENCE;
    }

    @Override
    public void onApplicationEvent(KafkaEvent event) {
        if (!registry.settingsByListener().anyEnabled()
                || !(event.getSource() instanceof MessageListenerContainer child)) {
            return;
        }
        if (event instanceof ConsumerStartingEvent) {
            FaultGuard.run(() -> starting(event.getContainer(MessageListenerContainer.class), child));
        } else if (event instanceof ConsumerPausedEvent paused) {
            FaultGuard.run(() -> paused(paused));
        } else if (event instanceof ConsumerStoppingEvent) {
            FaultGuard.run(this::stopping);
            Binding binding = ofThisThread();
            if (binding != null) {
                FaultGuard.run(binding.proxy::stopWorkers);
            }
        } else if (event instanceof ConsumerStoppedEvent stopped) {
            FailedCalls.reportTo(null);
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
        ConsumerProxy<?, ?> proxy = found.proxy();
        Map<Object, Object> config = ContainerTraits.config(child, proxy.factoryConfig());
        boolean decorated = !found.holder().equals(KafkaMessageListenerContainer.class.getName());
        ConsumerSlot slot = ConsumerSlot.of(parent, child, config);
        // First, so that the meters of the dead have gone when their successor's are named.
        retireDead(old -> slot.restarts(old.slot) || slot.covers(old.slot));
        ConsumerMonitor monitor =
                registry.bind(proxy, new ContainerOwner(parent, child, config, decorated), ClientSettings.from(config));
        if (monitor == null) {
            leaveAlone(parent, UnwatchedContainers.DISABLED);
        } else {
            FailedCalls.reportTo(monitor.outcomes());
            started(new Binding(
                    slot, child, proxy, monitor, inventory.containers().contains(parent)));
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

    /** Only the event's reason, which has no getter, tells the pause of a {@code nack} from one that nobody will end. */
    private void paused(ConsumerPausedEvent event) {
        Binding binding = event.toString().contains("reason=Nack") ? ofThisThread() : null;
        if (binding != null) {
            binding.monitor.pausedForNack(event.getPartitions());
        }
    }

    private synchronized @Nullable Binding ofThisThread() {
        return running.get(Thread.currentThread());
    }

    /**
     * If the last commit throws, as it does after an eviction, the container neither closes its consumer nor says that
     * it has stopped.
     */
    private synchronized void stopping() {
        Binding binding = running.get(Thread.currentThread());
        if (binding != null) {
            binding.stopping = true;
            binding.failed = binding.child.isRunning();
            binding.monitor.containerIsStopping();
            binding.proxy.onFailure(() -> ended(binding, null));
        }
    }

    private synchronized void stopped(ConsumerStoppedEvent.Reason reason) {
        Binding binding = running.remove(Thread.currentThread());
        if (binding != null) {
            ended(binding, death(reason));
            sweep();
        }
    }

    /** Without a reason, the container's state decides: spring-kafka 3 calls even an abnormal stop normal. */
    private synchronized void ended(Binding binding, @Nullable Death reason) {
        if (reason == null && binding.child.isInExpectedState()) {
            registry.retire(binding.monitor);
            return;
        }
        Death death = reason != null ? reason : failedSibling(binding);
        binding.stoppedAbnormally = death == null;
        binding.monitor.died(death != null ? death : Death.of(Death.Kind.STOPPED_ABNORMALLY));
        dead.add(binding);
        if (death != null) {
            binding.monitor.stopExplained();
        } else {
            registry.later(WAIT_FOR_CONTAINER, () -> {
                sweep();
                binding.monitor.stopExplained();
            });
        }
    }

    /** Spring stops all of a concurrent container's consumers when one of them fails. */
    private @Nullable Death failedSibling(Binding binding) {
        return Stream.concat(running.values().stream(), dead.stream())
                .filter(other -> other != binding && other.failed && other.slot.parent() == binding.slot.parent())
                .findFirst()
                .map(other ->
                        new Death(Death.Kind.SIBLING_FAILED, other.monitor.id().client()))
                .orElse(null);
    }

    private void vanished(Binding binding) {
        ended(binding, binding.stopping ? null : new Death(Death.Kind.THREAD_ENDED, binding.thread.getName()));
    }

    /**
     * Handles threads that ended with no stop event. Removes dead consumers that were restarted, unregistered or stopped
     * on request.
     */
    synchronized void sweep() {
        for (Binding binding : List.copyOf(running.values())) {
            if (!binding.thread.isAlive()) {
                running.remove(binding.thread);
                vanished(binding);
            }
        }
        List<Binding> askedToStop = dead.stream()
                .filter(it -> it.stoppedAbnormally && it.wasAskedToStop())
                .toList();
        askedToStop.forEach(it -> it.monitor.stoppedOnRequest());
        Set<MessageListenerContainer> declared = dead.isEmpty() ? Set.of() : inventory.containers();
        retireDead(old -> dead.size() > MOST_DEAD
                || (old.declared && !declared.contains(old.slot.parent()))
                || askedToStop.contains(old)
                || running.values().stream().anyMatch(next -> next.restarted(old)));
    }

    private synchronized void retireDead(Predicate<Binding> obsolete) {
        for (Binding old : List.copyOf(dead)) {
            if (obsolete.test(old)) {
                dead.remove(old);
                registry.retire(old.monitor);
            }
        }
    }

    /** The monitor narrows a fencing or a refusal down, by what the consumer met. */
    private static @Nullable Death death(ConsumerStoppedEvent.Reason reason) {
        return switch (reason) {
            case ERROR -> Death.of(Death.Kind.ERROR);
            case FENCED -> Death.of(Death.Kind.PRODUCER_FENCED);
            case AUTH -> new Death(Death.Kind.NOT_AUTHORIZED, "the rights that the exception in the log names");
            case NO_OFFSET -> Death.of(Death.Kind.NO_OFFSET);
            default -> null;
        };
    }
}
