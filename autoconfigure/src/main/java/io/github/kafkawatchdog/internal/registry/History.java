package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerId;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** The last warnings, recoveries, rebalances and departures. Each kind has its own bound, so none crowds out another. */
final class History {

    static final int OF_EACH_KIND = 50;

    private final Map<Object, Deque<WatchdogEvent>> kinds = new HashMap<>();

    synchronized void add(WatchdogEvent event) {
        if (event instanceof PartitionsChanged) {
            return;
        }
        // A rolling deploy must not push the one eviction out.
        boolean graceful = event instanceof Departure departure && departure.cause() == Cause.GRACEFUL;
        Deque<WatchdogEvent> kind =
                kinds.computeIfAbsent(graceful ? Cause.GRACEFUL : event.getClass(), key -> new ArrayDeque<>());
        if (kind.size() == OF_EACH_KIND) {
            kind.remove();
        }
        kind.add(event);
        if (event instanceof Rebalance rebalance && rebalance.timeOutOfGroup() != null) {
            completeDeparture(rebalance.consumer(), rebalance.timeOutOfGroup());
        }
    }

    private void completeDeparture(ConsumerId consumer, Duration timeOut) {
        Deque<WatchdogEvent> departures = kinds.getOrDefault(Departure.class, new ArrayDeque<>());
        for (Iterator<WatchdogEvent> newestFirst = departures.descendingIterator(); newestFirst.hasNext(); ) {
            if (newestFirst.next() instanceof Departure it && it.consumer().equals(consumer)) {
                newestFirst.remove();
                departures.add(new Departure(
                        consumer,
                        it.at(),
                        it.cause(),
                        it.evidence(),
                        it.advice(),
                        timeOut,
                        it.partitions(),
                        it.uncommitted()));
                return;
            }
        }
    }

    /** Returns them oldest first. */
    synchronized List<WatchdogEvent> events() {
        return kinds.values().stream()
                .flatMap(Deque::stream)
                .sorted(Comparator.comparing(WatchdogEvent::at))
                .toList();
    }
}
