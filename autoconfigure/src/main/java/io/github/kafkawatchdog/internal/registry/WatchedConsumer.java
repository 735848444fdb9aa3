package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.internal.client.WorkersControl;
import io.github.kafkawatchdog.internal.monitor.Choices;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerCallRouter;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** One bound consumer, which follows what an operator has chosen for its listener. */
final class WatchedConsumer {

    /**
     * The consumer's parts.
     *
     * @param router null if it has workers
     * @param names the listener and group ids whose settings apply to it, its own listener's first
     * @param workers null if its own thread calls the listener
     */
    record Parts(
            ConsumerMonitor monitor,
            @Nullable ConsumerCallRouter<?, ?> router,
            Owner owner,
            List<String> names,
            Function<Boolean, Plan> planByObserve,
            @Nullable WorkersControl workers) {}

    final ConsumerMonitor monitor;
    private final @Nullable ConsumerCallRouter<?, ?> router;
    final List<String> names;
    final @Nullable WorkersControl workers;

    private final Parts parts;
    private final Map<String, Choices> choicesByListener;

    /** Guarded by this. */
    private Choices followed;

    /** Takes the choices of all listeners, which outlast their consumers, and those that its plan was made with. */
    WatchedConsumer(Parts parts, Map<String, Choices> choicesByListener, Choices followed) {
        this.parts = parts;
        this.monitor = parts.monitor;
        this.router = parts.router;
        this.names = parts.names;
        this.workers = parts.workers;
        this.choicesByListener = choicesByListener;
        this.followed = followed;
    }

    boolean mayKeepAlive() {
        return router != null && router.mayKeepAlive();
    }

    void checkKeepAlive() {
        if (router != null) {
            router.checkKeepAlive();
        }
    }

    /** Whether it started with many calls at once, which is how its listener was declared thread-safe. */
    boolean mayRunManyCalls() {
        return workers != null && !monitor.plan().settings().workerCount().equals(WorkerCount.ONE);
    }

    /** Returns false unless that record is failing here. */
    boolean giveUp(TopicPartition partition, long offset) {
        if (workers != null) {
            return workers.giveUp(partition, offset);
        } else if (!monitor.isRetrying(partition, offset)) {
            return false;
        }
        parts.owner.giveUp(partition, offset);
        return true;
    }

    void choose(UnaryOperator<Choices> change) {
        choicesByListener.compute(names.get(0), (listener, old) -> change.apply(old != null ? old : Choices.NONE));
        followChoices();
    }

    /** Called before its first poll, after each request, and at each tick. Never waits for the consumer. */
    synchronized void followChoices() {
        Choices next = choicesByListener.getOrDefault(names.get(0), Choices.NONE);
        Choices before = followed;
        if (!next.equals(before)) {
            followed = next;
            change(before, next);
            monitor.follow(next);
        } else if (next.pausedSince() != null && monitor.plan().traits().container() && !parts.owner.isPaused()) {
            parts.owner.setPaused(true);
            WatchdogLog.warn(
                    monitor.id(),
                    "The application resumed its container, which an operator has paused, so it is paused again. A few records may have been handled meanwhile.");
        }
    }

    private void change(Choices before, Choices next) {
        if (router != null && next.observe() != null && !next.observe().equals(before.observe())) {
            router.follow(parts.planByObserve.apply(next.observe()));
        }
        WorkerCount count = next.workers();
        if (workers != null && mayRunManyCalls() && count != null && !count.equals(before.workers())) {
            if (count.isAuto()) {
                workers.setAutoWorkers();
            } else {
                workers.setWorkers(count.fixed());
            }
        }
        Rate rate = next.rate();
        if (workers != null && rate != null && !rate.equals(before.rate())) {
            workers.setRate(rate.isNone() ? null : rate);
        }
        boolean paused = next.pausedSince() != null;
        if (monitor.plan().traits().container() && paused != (before.pausedSince() != null)) {
            parts.owner.setPaused(paused);
        }
    }
}
