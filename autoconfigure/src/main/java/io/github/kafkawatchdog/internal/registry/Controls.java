package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.event.Request;
import io.github.kafkawatchdog.internal.monitor.Choices;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.internal.support.Ticker;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Carries out an operator's requests. Each takes a listener id and the name of who asked, if that is known, and reaches
 * the consumers that an override with that id would. All but {@link #giveUp} hold for their successors too.
 *
 * <p>A request that cannot be carried out changes nothing, and throws {@link IllegalArgumentException} with the reason.
 */
public final class Controls {

    private final Supplier<Stream<WatchedConsumer>> consumers;
    private final Events events;
    private final Ticker ticker;

    Controls(Supplier<Stream<WatchedConsumer>> consumers, Events events, Ticker ticker) {
        this.consumers = consumers;
        this.events = events;
        this.ticker = ticker;
    }

    /** Each consumer switches at its next poll. */
    public synchronized void switchMode(String listener, boolean observe, @Nullable String by) {
        List<WatchedConsumer> named = named(listener);
        if (observe && named.stream().anyMatch(it -> it.monitor.plan().hasWorkers())) {
            throw new IllegalArgumentException(
                    "'%s' has workers, which observe cannot have. Send workers=1 if it has more, wait until its summary says safeToRemove, and restart with %s=observe."
                            .formatted(listener, SettingsByListener.property(listener, "mode")));
        }
        choose(named, it -> it.withObserve(observe), "mode=" + (observe ? "observe" : "protect"), by);
    }

    public synchronized void setWorkers(String listener, WorkerCount workers, @Nullable String by) {
        List<WatchedConsumer> able = able(
                listener,
                WatchedConsumer::mayRunManyCalls,
                "started on one thread. If it is thread-safe, set %s=%s, and restart."
                        .formatted(
                                SettingsByListener.property(listener, "workers"),
                                workers.equals(WorkerCount.ONE) ? WorkerCount.AUTO : workers));
        choose(able, it -> it.withWorkers(workers), "workers=" + workers, by);
    }

    public synchronized void setRate(String listener, Rate rate, @Nullable String by) {
        List<WatchedConsumer> able = able(
                listener,
                it -> it.workers != null,
                "started without workers, a rate or outage. Set %s=%s, and restart. To stop it until then, send paused=true."
                        .formatted(SettingsByListener.property(listener, "rate"), rate));
        choose(able, it -> it.withRate(rate), "rate=" + rate, by);
    }

    public synchronized void setPaused(String listener, boolean paused, @Nullable String by) {
        List<WatchedConsumer> able = able(
                listener,
                it -> it.monitor.plan().traits().container(),
                "is a hand-written poll loop, which only its own code can pause.");
        long now = ticker.nanos();
        choose(able, it -> paused ? it.paused(now) : it.resumed(), "paused=" + paused, by);
    }

    public synchronized void giveUp(String listener, TopicPartition partition, long offset, @Nullable String by) {

        String record = partition + "@" + offset;
        for (WatchedConsumer consumer : named(listener)) {
            if (consumer.giveUp(partition, offset)) {
                announce(List.of(consumer), "giveUp=" + record, by);
                return;
            }
        }
        throw new IllegalArgumentException(
                "%s is not failing in this instance. Send the request to the instance that owns %s, for a record that it lists as failing."
                        .formatted(record, partition));
    }

    /** The listener's own consumers come first, before those of its retry topics. */
    private List<WatchedConsumer> named(String listener) {
        List<WatchedConsumer> named = consumers
                .get()
                .filter(it -> it.names.contains(listener))
                .sorted(Comparator.comparing((WatchedConsumer it) -> it.names.indexOf(listener))
                        .thenComparing(it -> it.monitor.id().client()))
                .toList();
        if (named.isEmpty()) {
            throw new IllegalArgumentException(
                    "No watched consumer has the listener id or group id '" + listener + "'.");
        }
        return named;
    }

    private List<WatchedConsumer> able(String listener, Predicate<WatchedConsumer> test, String whyNone) {
        List<WatchedConsumer> able = named(listener).stream().filter(test).toList();
        if (able.isEmpty()) {
            throw new IllegalArgumentException("'" + listener + "' " + whyNone);
        }
        return able;
    }

    private void choose(
            List<WatchedConsumer> reached, UnaryOperator<Choices> choice, String change, @Nullable String by) {
        announce(reached, change, by);
        reached.forEach(consumer -> consumer.choose(choice));
    }

    private void announce(List<WatchedConsumer> reached, String change, @Nullable String by) {
        events.announce(new Request(reached.get(0).monitor.id(), Instant.now(), change, by, reached.size()));
    }
}
