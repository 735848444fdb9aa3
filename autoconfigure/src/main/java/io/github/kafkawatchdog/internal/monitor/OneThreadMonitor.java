package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Measures a listener that the consumer's own thread calls, from its polls, seeks and pauses. */
final class OneThreadMonitor implements WorkMonitor {

    /** The record that a tick found in hand, and the first tick that found it there. */
    private record Seen(InHand record, long since) {}

    private final ConsumerMonitor monitor;
    private final ConsumerView consumer;

    private volatile long lastTimestamp = ConsumerRecord.NO_TIMESTAMP;
    private volatile @Nullable Seen seen;

    OneThreadMonitor(ConsumerMonitor monitor, ConsumerView consumer) {
        this.monitor = monitor;
        this.consumer = consumer;
    }

    @Override
    public void batchEnded(DeliveredRecords batch, long work, boolean lastOfItsPoll) {
        int records = batch.size();
        if (monitor.outcomes != null) {
            monitor.outcomes.batchEnded(batch);
        }
        lastTimestamp = timestamp();
        monitor.lag.cost.worked(records, work);
        if (records > 0 && monitor.membership.isSubscribed()) {
            monitor.diagnosis.batchEnded(records, work, consumer.fixedCost(), lastOfItsPoll);
        }
    }

    /** A seek to a record that was just delivered is a retry. The first one names the record that failed. */
    @Override
    public void sought(TopicPartition partition, long offset, long now) {
        DeliveredRecords batch = monitor.batch;
        if (batch != null) {
            batch.forEachRange((delivered, from, to) -> {
                if (delivered.equals(partition) && from <= offset && offset < to) {

                    monitor.progress.retried(partition, offset, now);
                }
            });
        }
    }

    @Override
    public void paused(Collection<TopicPartition> partitions, long now) {
        monitor.progress.paused(partitions, now);
    }

    @Override
    public void refresh(long now) {
        InHand record = inHand();
        seen = record != null ? new Seen(record, now - timeInHand(record, now)) : null;
    }

    /** Short by up to one tick, since nothing reports the start of each call. A retry follows a poll. */
    private long timeInHand(InHand record, long now) {
        Seen last = seen;
        return last != null && last.record.equals(record)
                ? Math.min(Math.max(0, now - last.since), monitor.pace.current(now))
                : 0;
    }

    @Override
    public boolean hasPauses() {
        return monitor.progress.hasPauses();
    }

    @Override
    public Set<TopicPartition> pausedOnPurpose(ClientQueries client) {
        return client.paused().stream().filter(monitor::isPauseWanted).collect(Collectors.toSet());
    }

    /** As of the last poll. The held records may include those of the batch that is out. */
    @Override
    public long unfinished() {
        DeliveredRecords batch = monitor.batch;
        return Math.max(monitor.workload.held(), batch != null ? batch.size() : 0);
    }

    /** The container pauses its partitions while it waits for acks. */
    @Override
    public boolean isBusyWhilePolling() {
        return monitor.progress.hasUnwantedPause(monitor::isPauseWanted);
    }

    @Override
    public @Nullable Long oldestAge(long now) {
        if (unfinished() == 0 && monitor.lag.backlog.isCaughtUp()) {
            return hasPauses() ? null : Long.valueOf(0);
        }
        return LagMonitor.age(timestamp());
    }

    @Override
    public long longestWait(long now) {
        InHand record = inHand();
        if (record == null) {
            return 0;
        }
        long age = LagMonitor.age(timestamp());
        return unfinished() > record.records() ? age : Math.max(0, age - timeInHand(record, now));
    }

    private long timestamp() {
        DeliveredRecords batch = monitor.batch;
        return batch != null ? batch.timestamp(monitor.plan().traits().batchListener()) : lastTimestamp;
    }

    @Override
    public long recordCost() {
        return monitor.workload.recordCost();
    }

    @Override
    public long uncommitted() {
        return consumer.uncommitted();
    }

    @Override
    public long finishedAheadOfCommit() {
        return consumer.remembered();
    }

    @Override
    public ConsumerReport.@Nullable Outcomes outcomes() {
        return monitor.outcomes != null ? monitor.outcomes.report() : null;
    }

    @Override
    public long limit(long now) {
        return monitor.pace.assuredLimit(now);
    }

    @Override
    public Phase phase(long now) {
        return monitor.pace.phase(now);
    }

    @Override
    public @Nullable InHand inHand() {
        DeliveredRecords batch = monitor.batch;
        return batch != null ? batch.inHand(monitor.plan().traits().batchListener()) : null;
    }

    @Override
    public @Nullable InHand inPollingThreadsHand() {
        return inHand();
    }

    @Override
    public ConsumerReport.Calls calls(long now) {
        List<ConsumerReport.Call> inFlight = Stream.ofNullable(inHand())
                .map(record -> new ConsumerReport.Call(record, Duration.ofNanos(timeInHand(record, now)), null, false))
                .toList();
        return new ConsumerReport.Calls(inFlight, List.of());
    }

    @Override
    public Progress.@Nullable Stall stall(long now) {
        return monitor.progress.stall(now);
    }
}
