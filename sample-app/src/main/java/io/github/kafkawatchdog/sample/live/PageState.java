package io.github.kafkawatchdog.sample.live;

import io.github.kafkawatchdog.sample.cluster.OrderTopic.Partition;
import io.github.kafkawatchdog.sample.orders.ChargeLog;
import java.util.List;
import java.util.Map;

/**
 * All that the live page shows, as {@code /state} serves it. Times are epoch milliseconds.
 *
 * @param moments oldest first, and never empty
 * @param departures newest first
 */
record PageState(
        Settings settings,
        ChargeLog.Count count,
        List<String> instances,
        List<Partition> partitions,
        List<Moment> moments,
        List<DepartureRow> departures) {

    record Settings(String strategy, long latencyMillis, long intervalMillis, int rate, int maxInstances) {}

    /**
     * One point on the charts.
     *
     * @param lag orders that the group has not committed
     * @param staged orders that wait in the staging table
     * @param readings by instance
     */
    record Moment(long at, String strategy, String health, long lag, int staged, Map<String, Reading> readings) {}

    /** What the watchdog says of one instance. The gaps and {@code warnAt} are shares of the limit. */
    record Reading(double gap, double uncutGap, double warnAt, String health, List<String> problems) {}

    record DepartureRow(long at, String instance, String cause, String evidence) {}
}
