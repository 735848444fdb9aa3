package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.sample.cluster.GroupSnapshot.Partition;
import io.github.kafkawatchdog.sample.orders.SlowDownstream.HungCall;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that the live page shows, as {@code /state} serves it. Times are epoch milliseconds.
 *
 * @param now the server's time, against which the page tells whether the newest moment is out of date
 * @param restarting whether some instances are still to be restarted with the chosen strategy
 * @param rebalancing whether the broker says that the group is rebalancing
 * @param partitions empty while the broker does not answer
 * @param problems why the newest moment's health is not {@code UP}
 * @param moments oldest first, and never empty
 * @param departures newest first
 */
record PageState(
        long now,
        Settings settings,
        Count count,
        List<String> instances,
        boolean restarting,
        Hangs hangs,
        boolean rebalancing,
        List<Partition> partitions,
        List<HealthProblem> problems,
        List<Moment> moments,
        List<DepartureRow> departures) {

    record Settings(
            String strategy,
            long latencyMillis,
            int capacity,
            boolean away,
            long intervalMillis,
            int rate,
            int maxInstances,
            int workers,
            int stagingWorkers) {}

    /**
     * The totals since the start.
     *
     * @param lost null while the broker does not answer, since the check needs its offsets
     * @param repeatedAfter the repeats, by the strategy under which the order was handled before
     * @param evictionsUnder the evictions, by the strategy of the evicted instance
     * @param givenUpUnder the dead letters of each strategy under which a call has failed; for staged, the parked rows
     */
    record Count(
            int handled,
            long repeated,
            int evictions,
            @Nullable Long lost,
            Map<String, Long> repeatedAfter,
            Map<String, Integer> evictionsUnder,
            Map<String, Integer> givenUpUnder) {}

    /** How long the next call will hang, or zero, and the calls that are hanging now. */
    record Hangs(long nextMillis, List<HungCall> calls) {}

    /**
     * One reason why health is not {@code UP}.
     *
     * @param name the watchdog's name for the problem, or else the name of a health contributor
     * @param instance null if it concerns them all
     */
    record HealthProblem(String name, @Nullable String instance, String detail) {}

    /**
     * One point on the charts.
     *
     * @param strategy {@code restarting} while the instances have different ones
     * @param lag orders that the group has not committed; null while the broker does not answer
     * @param staged orders that wait in the staging table
     * @param readings by instance
     */
    record Moment(
            long at,
            String strategy,
            String health,
            @Nullable Long lag,
            int staged,
            Load load,
            Map<String, Reading> readings) {}

    /**
     * The load on the downstream.
     *
     * @param workers the number of workers in force, over all instances; null if none has workers
     * @param calls the calls that the downstream serves or has queued
     * @param capacity how many calls it serves at once
     */
    record Load(@Nullable Integer workers, int calls, int capacity, boolean away) {}

    /** What the watchdog says of one instance. The gaps and {@code warnAt} are shares of {@code limitMillis}. */
    record Reading(
            double gap,
            double uncutGap,
            double warnAt,
            long limitMillis,
            String health,
            List<String> problems,
            boolean evicted) {}

    record DepartureRow(long at, String instance, String strategy, String cause, String evidence) {}
}
