package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.report.ConsumerReport;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Measures how far behind one consumer is. The polling thread writes; any thread may read. Times are in nanoseconds. */
final class LagMonitor {

    final Backlog backlog;
    final CostChange cost = new CostChange();

    private final ConsumerMonitor monitor;
    private final BacklogSampling sampling;
    private volatile long lastTimestamp = ConsumerRecord.NO_TIMESTAMP;
    private boolean waitsForAcks;

    LagMonitor(ConsumerMonitor monitor, Duration window, long now) {
        this.monitor = monitor;
        this.backlog = new Backlog(window);
        this.sampling = new BacklogSampling(backlog, window, now);
    }

    void batchEnded(DeliveredRecords batch, long work) {
        sampling.worked(work);
        if (monitor.workers.latest() == null) {
            cost.worked(batch.size(), work);
        }
        long timestamp = batch.timestamp(monitor.plan().traits().batchListener());
        lastTimestamp = timestamp;
        if (timestamp >= 0) {
            sampling.recordAge(age(timestamp));
        }
    }

    /** Takes a sample if one is due. A null timeout means that the gap has no room for a request. */
    void aboutToPoll(ClientQueries client, @Nullable Duration timeout, long now) {
        waitsForAcks = monitor.progress.hasUnwantedPause(monitor::isPauseWanted);
        if (timeout == null || !sampling.isDue(now)) {
            return;
        }
        WorkersView.Snapshot workers = monitor.workers.current();
        Set<TopicPartition> partitions = consumed(client, workers);
        ClientQueries.Offsets offsets = client.offsets(partitions, timeout);
        long end = monitor.ticker.nanos();
        if (offsets == null) {
            sampling.unanswered(end, end - now);
            return;
        }
        long unfinished = workers == null
                ? 0
                : workers.partitions().stream()
                        .filter(it -> partitions.contains(it.partition()))
                        .mapToLong(WorkersView.Partition::unfinished)
                        .sum();
        boolean wasBehind = backlog.recent() != null && !backlog.isCaughtUp();
        sampling.worked(workers != null ? monitor.workers.recordCost() : 0);
        sampling.sampled(
                new Backlog.Sample(end, offsets.ends(), offsets.positions() - unfinished), partitions, end - now);
        if (wasBehind && backlog.isCaughtUp()) {
            cost.accept();
        }
    }

    /** The assigned partitions, less those that the application has paused on purpose. */
    private Set<TopicPartition> consumed(ClientQueries client, WorkersView.@Nullable Snapshot workers) {
        Set<TopicPartition> partitions = new HashSet<>(client.assignment());
        if (workers != null) {
            workers.partitions().stream()
                    .filter(WorkersView.Partition::paused)
                    .forEach(it -> partitions.remove(it.partition()));
        } else {
            client.paused().stream().filter(monitor::isPauseWanted).forEach(partitions::remove);
        }
        return partitions;
    }

    /** A consumer that polls while its records wait for acks or for workers is busy all the same. */
    void pollEnded(long took) {
        if (!waitsForAcks && !monitor.workers.hasWaitingRecords()) {
            sampling.waited(took);
        }
    }

    ConsumerReport.Lag report(long now) {
        Backlog.Trend trend = backlog.recent();
        return trend == null
                ? new ConsumerReport.Lag(oldestAge(now), null, null, null)
                : new ConsumerReport.Lag(oldestAge(now), trend.timeToDrain(), trend.in(), trend.out());
    }

    /** Null while a pause hides whether anything waits. */
    private @Nullable Duration oldestAge(long now) {
        boolean behind = !backlog.isCaughtUp();
        long byOffsets = behind ? backlog.oldestWait() : 0;
        if (monitor.workers.latest() != null) {
            return Duration.ofNanos(Math.max(byOffsets, monitor.workers.longestInHand(now)));
        }
        DeliveredRecords batch = monitor.batch;
        if (batch == null && !behind && monitor.workload.held() == 0) {
            return monitor.progress.hasPauses() ? null : Duration.ZERO;
        }
        long timestamp = batch != null ? batch.timestamp(monitor.plan().traits().batchListener()) : lastTimestamp;
        return Duration.ofNanos(Math.max(byOffsets, timestamp >= 0 ? age(timestamp) : 0));
    }

    private static long age(long timestamp) {
        return TimeUnit.MILLISECONDS.toNanos(Math.max(0, System.currentTimeMillis() - timestamp));
    }
}
