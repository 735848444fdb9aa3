package io.github.kafkawatchdog.internal.workers;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.client.WorkersControl;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.internal.settings.Rate;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.pump.Lookups;
import io.github.kafkawatchdog.internal.workers.pump.Pump;
import io.github.kafkawatchdog.internal.workers.pump.PumpConsumer;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.Scheduler;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** One consumer's workers, as the rest of the watchdog sees them. Their threads start when there is work for them. */
public final class Workers<K, V> implements WorkersView, WorkersControl {

    final WorkerPlan plan;
    final SharedScheduler<K, V> shared;
    final Lookups<K, V> lookups;
    final RecordReader<K, V> reader;
    final WorkersHost<K, V> host;
    final Ticker ticker;

    private volatile @Nullable Attached<K, V> attached;
    private boolean closed;

    record Attached<K, V>(Pump<K, V> pump, PumpConsumer<K, V> consumer, Map<MetricName, ? extends Metric> metrics) {}

    public Workers(
            Scheduler<K, V> scheduler,
            RecordReader<K, V> reader,
            Lookups<K, V> lookups,
            WorkersHost<K, V> host,
            Ticker ticker) {
        this.plan = scheduler.plan;
        this.shared = new SharedScheduler<>(scheduler, new ReentrantLock(), ticker);
        this.reader = reader;
        this.lookups = lookups;
        this.host = host;
        this.ticker = ticker;
    }

    /**
     * Call it once, on the consumer's thread. From then on the container's calls must go to {@link #invoke}.
     *
     * @param observed the client as monitoring sees it
     */
    public void attach(Consumer<K, V> observed, Consumer<K, V> unobserved) {
        Pump<K, V> pump = new Pump<>(observed, unobserved, shared, reader, host, ticker);
        pump.assignment.add(observed.assignment());
        attached = new Attached<>(pump, new PumpConsumer<>(pump, shared, host, ticker), unobserved.metrics());
    }

    Attached<K, V> attached() {
        return Objects.requireNonNull(attached);
    }

    Pump<K, V> pump() {
        return attached().pump;
    }

    /** Takes a call that the container makes on its consumer. */
    public @Nullable Object invoke(Method method, Object[] args) {
        boolean closing = method.getName().equals("close");
        try {
            return attached().consumer.fromContainer(method, args);
        } catch (RuntimeException e) {
            // A container whose unsubscribe throws never closes its consumer.
            closing |= method.getName().equals("unsubscribe") && shared.isStopped() && !(e instanceof WakeupException);
            throw e;
        } finally {
            if (closing) {
                close();
            }
        }
    }

    /** Takes a rebalance callback of the client's, and runs the container's at the right moment. */
    public void onChange(PartitionsChanged.Change change, List<TopicPartition> changed, Runnable callback) {
        pump().rebalances.onChange(change, changed, callback);
    }

    /** Lets the calls in flight end. Call it on the consumer's thread, before the application hears that it is stopping. */
    public void stop() {
        pump().stop();
    }

    /** An error has ended a worker. The container's next poll throws it, as if its own thread had met it. */
    public void fail(Error error) {
        pump().fail(error);
    }

    /** Frees what the workers have. Call it once the client is closed, or if none is going to be attached. */
    public void close() {
        if (closed) {
            return;
        }
        closed = true;
        shared.stop();
        shared.pump.setWaiting(true);
        Attached<K, V> was = attached;
        if (was != null) {
            was.pump.requests.close();
            was.pump.commits.close();
            was.pump.rateShare.close();
        }
        host.closed();
        lookups.close();
        reader.close();
    }

    /** The partitions that workers have been at work on since this was last asked. */
    public Set<TopicPartition> takeActive() {
        return shared.read(scheduler -> {
            Set<TopicPartition> active = new HashSet<>();
            for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
                if (partition.active || scheduler.hasWorkerOn(partition)) {
                    active.add(partition.id);
                    partition.active = false;
                }
            }
            return active;
        });
    }

    @Override
    public Snapshot snapshot() {
        return shared.snapshot();
    }

    @Override
    public void setWorkers(int number) {
        requireManyThreads();
        shared.update(scheduler -> scheduler.limit.setWorkers(number));
    }

    @Override
    public void setAutoWorkers() {
        requireManyThreads();
        shared.update(scheduler -> scheduler.limit.setAutoWorkers());
    }

    private void requireManyThreads() {
        if (plan.isOneThread()) {
            throw new IllegalArgumentException(
                    "It started on one thread, and may not be thread-safe. Set its workers, and restart.");
        }
    }

    @Override
    public void setRate(@Nullable Rate rate) {
        shared.update(scheduler -> scheduler.limit.setRate(rate, ticker.nanos()));
        shared.pump.call();
    }

    @Override
    public boolean giveUp(TopicPartition partition, long offset) {
        host.requireRecoverer();
        boolean failing = shared.read(scheduler -> scheduler.failures.giveUp(partition, offset));
        shared.pump.call();
        return failing;
    }
}
