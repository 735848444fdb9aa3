package io.github.kafkawatchdog.internal.registry;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.event.Rebalance;
import io.github.kafkawatchdog.event.WatchdogEvent;
import io.github.kafkawatchdog.report.ConsumerId;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;

/** The last warnings, recoveries, rebalances, requests and departures. Each kind has its own bound, so none crowds out another. */
final class History {

    static final int OF_EACH_KIND = 50;

    private final Map<Object, List<WatchdogEvent>> kinds = new HashMap<>();

    /** The departures whose consumers are still out. */
    private final List<Departure> absent = new ArrayList<>();

    synchronized void add(WatchdogEvent event) {
        if (event instanceof PartitionsChanged) {
            return;
        }
        // A rolling deploy must not push the one eviction out.
        boolean graceful = event instanceof Departure departure && departure.cause() == Cause.GRACEFUL;
        List<WatchdogEvent> kind =
                kinds.computeIfAbsent(graceful ? Cause.GRACEFUL : event.getClass(), key -> new ArrayList<>());
        if (kind.size() == OF_EACH_KIND) {
            kind.remove(0);
        }
        kind.add(event);
        if (event instanceof Departure departure && !graceful) {
            absent.add(departure);
            absent.retainAll(kind);
        } else if (event instanceof Rebalance rebalance && rebalance.timeOutOfGroup() != null) {
            Duration absence = rebalance.timeOutOfGroup();
            endAbsence(rebalance.consumer(), departure -> absence);
        }
    }

    /** The consumer will not come back, so its time out of the group stops growing. */
    synchronized void retired(ConsumerId consumer) {
        endAbsence(consumer, History::absenceSoFar);
    }

    private void endAbsence(ConsumerId consumer, Function<Departure, Duration> length) {
        for (Departure departure : List.copyOf(absent)) {
            if (departure.consumer().equals(consumer)) {
                absent.remove(departure);
                Objects.requireNonNull(kinds.get(Departure.class))
                        .replaceAll(it -> it.equals(departure) ? withAbsence(departure, length.apply(departure)) : it);
            }
        }
    }

    /** Returns them oldest first. */
    synchronized List<WatchdogEvent> events() {
        return kinds.values().stream()
                .flatMap(List::stream)
                .map(event -> event instanceof Departure it && absent.contains(it)
                        ? withAbsence(it, absenceSoFar(it))
                        : event)
                .sorted(Comparator.comparing(WatchdogEvent::at))
                .toList();
    }

    private static Duration absenceSoFar(Departure departure) {
        return departure
                .timeOutOfGroup()
                .plus(Duration.between(departure.at(), Instant.now()).abs());
    }

    private static Departure withAbsence(Departure it, Duration absence) {
        return new Departure(
                it.consumer(),
                it.at(),
                it.cause(),
                it.evidence(),
                it.advice(),
                absence,
                it.partitions(),
                it.uncommitted());
    }
}
