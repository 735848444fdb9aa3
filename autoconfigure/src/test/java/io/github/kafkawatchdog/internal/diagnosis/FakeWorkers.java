package io.github.kafkawatchdog.internal.diagnosis;

import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.internal.settings.Traits;
import io.github.kafkawatchdog.internal.settings.WorkerCount;
import io.github.kafkawatchdog.report.Condition;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/** A workers' view that a test sets, with one partition. */
final class FakeWorkers implements WorkersView {

    static final TopicPartition ORDERS = new TopicPartition("orders", 3);
    static final long OLDEST = 1207;

    Limit limit = new Limit(8, 8, false, null, HeldBy.NOTHING);
    Order order = Order.KEY;
    List<Call> calls = List.of();
    List<Failing> failing = List.of();
    Totals totals = new Totals(0, 0, 0, 0, 0);
    Outage outage;
    Long rebalanceWaitsSince;

    int unfinished;
    int hottestKeyRecords;
    long oldest = OLDEST;
    Duration oldestAge = Duration.ZERO;
    Bound bound = Bound.NONE;
    boolean paused;
    boolean ready;

    /** The plan of a container with workers, at the default interval of 300 s. */
    static Plan plan(Duration maxDelay, Map<String, Object> config) {
        Settings settings = new Settings(
                false,
                Duration.ofSeconds(120),
                Duration.ofSeconds(180),
                Duration.ofSeconds(600),
                Duration.ZERO,
                true,
                Condition.DOWN,
                new WorkerCount(8),
                256,
                null,
                null,
                null,
                maxDelay);
        return Plan.of(
                settings,
                ClientSettings.from(config),
                new Traits(true, false, null, false, null, null),
                new ArrayList<>());
    }

    void callOnTheOldest(long since) {
        calls = List.of(new Call(5, Thread.currentThread(), ORDERS, OLDEST, 1, since, 1, since));
    }

    @Override
    public Snapshot snapshot() {
        Partition partition = new Partition(
                ORDERS,
                unfinished,
                unfinished - calls.size() - failing.size(),
                0,
                unfinished > 0 ? oldest : -1,
                unfinished > 0 ? System.currentTimeMillis() - oldestAge.toMillis() : -1,
                0,
                bound,
                paused,
                rebalanceWaitsSince != null,
                ready,
                hottestKeyRecords,
                (double) hottestKeyRecords / Math.max(1, unfinished));
        return new Snapshot(limit, order, calls, failing, List.of(partition), totals, outage, rebalanceWaitsSince);
    }
}
