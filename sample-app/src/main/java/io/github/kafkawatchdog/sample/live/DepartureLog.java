package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import io.github.kafkawatchdog.sample.live.PageState.DepartureRow;
import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Lists and counts the watchdog's departure events together, so that the page's list and counter agree. */
final class DepartureLog {

    /** Evictions and graceful departures each have this bound, so that restarts do not push evictions off the list. */
    static final int MAX_ROWS = 50;

    private final Deque<DepartureRow> evictions = new ArrayDeque<>();
    private final Deque<DepartureRow> graceful = new ArrayDeque<>();
    private final Map<String, Integer> evictionsUnder = new HashMap<>();

    /** The latest departures, newest first, and the number of all evictions under each strategy. */
    record Snapshot(List<DepartureRow> rows, Map<String, Integer> evictionsUnder) {

        int evictions() {
            return evictionsUnder.values().stream().mapToInt(Integer::intValue).sum();
        }
    }

    synchronized void add(Departure departure) {
        String strategy = Strategy.ofListener(departure.consumer().listener()).label();
        boolean evicted = departure.cause() != Cause.GRACEFUL;
        if (evicted) {
            evictionsUnder.merge(strategy, 1, Integer::sum);
        }
        Deque<DepartureRow> rows = evicted ? evictions : graceful;
        if (rows.size() == MAX_ROWS) {
            rows.removeLast();
        }
        rows.addFirst(new DepartureRow(
                departure.at().toEpochMilli(),
                departure.consumer().client(),
                strategy,
                departure.cause().label(),
                departure.evidence()));
    }

    synchronized Snapshot snapshot() {
        List<DepartureRow> rows = Stream.concat(graceful.stream(), evictions.stream())
                .sorted(Comparator.comparingLong(DepartureRow::at).reversed())
                .toList();
        return new Snapshot(rows, Map.copyOf(evictionsUnder));
    }
}
