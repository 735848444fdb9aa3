package io.github.kafkawatchdog.internal.container;

import io.github.kafkawatchdog.internal.consumer.Roster;
import io.github.kafkawatchdog.internal.consumer.Seam;
import io.github.kafkawatchdog.report.Unwatched;
import java.time.Duration;
import java.util.concurrent.RejectedExecutionException;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.kafka.listener.AbstractMessageListenerContainer;
import org.springframework.kafka.listener.MessageListenerContainer;

/** Looks once a second for what no event tells of: what runs unannounced, and what has gone without a word. */
public final class Patrol implements SmartInitializingSingleton {

    private static final Duration PERIOD = Duration.ofSeconds(1);

    private final Roster roster;
    private final Inventory inventory;
    private final LeftAlone leftAlone;
    private final ContainerBinder binder;

    public Patrol(Roster roster, Inventory inventory, LeftAlone leftAlone, ContainerBinder binder) {
        this.roster = roster;
        this.inventory = inventory;
        this.leftAlone = leftAlone;
        this.binder = binder;
    }

    @Override
    public void afterSingletonsInstantiated() {
        if (roster.tunings().anyEnabled()) {
            scheduleRound();
        }
    }

    private void scheduleRound() {
        try {
            roster.later(PERIOD, this::round);
        } catch (RejectedExecutionException closed) {
            // The roster has closed, and the patrol ends with it.
        }
    }

    private void round() {
        scheduleRound();
        binder.sweep();
        leftAlone.forgetStopped();
        inventory.forEachStreams((streams, name) -> {
            if (streams.isRunning()) {
                leftAlone.name(streams, new Unwatched(name, LeftAlone.STREAMS), streams::isRunning);
            }
        });
        for (MessageListenerContainer container : inventory.containers()) {
            if (container.isRunning() && isSilent(container)) {
                leftAlone.name(
                        container,
                        new Unwatched(ContainerTraits.listener(container), LeftAlone.SILENT),
                        container::isRunning);
            }
        }
    }

    private static boolean isSilent(MessageListenerContainer container) {
        return container instanceof AbstractMessageListenerContainer<?, ?> classic
                && classic.getApplicationEventPublisher() == null
                // One with a seam is named at its first poll.
                && Seam.behind(container::metrics) == null;
    }
}
