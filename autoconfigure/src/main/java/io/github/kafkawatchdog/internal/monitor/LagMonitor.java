package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.settings.Settings;
import io.github.kafkawatchdog.report.ConsumerReport;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Measures how far behind one consumer is. The polling thread samples; any thread may read. Times are in nanoseconds. */
final class LagMonitor {

    /** The wait drops to zero between two polls, and hovers while a backlog drains, so {@code delayed} ends only after this. */
    private static final long DELAY_OVER = Duration.ofSeconds(5).toNanos();

    final Backlog backlog;
    final CostChange cost = new CostChange();

    private final ConsumerMonitor monitor;
    private final ClientMetrics metrics;
    private final BacklogSampling sampling;
    private final @Nullable Duration maxDelay;

    /** What waited on the paused partitions at the last sample. They have no part in the trend. */
    private volatile long waitingWhilePaused;

    private volatile @Nullable Long delay;
    private long delayedAt;
    private boolean busyWhilePolling;

    LagMonitor(ConsumerMonitor monitor, Settings settings, ClientMetrics metrics, long now) {
        this.monitor = monitor;
        this.metrics = metrics;
        this.backlog = new Backlog(settings.window());
        this.sampling = new BacklogSampling(backlog, settings.window(), now);
        this.maxDelay = settings.maxDelay();
    }

    void batchEnded(DeliveredRecords batch, long work) {
        sampling.worked(work);
        long timestamp = batch.timestamp(monitor.plan().traits().batchListener());
        if (timestamp >= 0) {
            sampling.recordAge(age(timestamp));
        }
    }

    /** Takes a sample if one is due. A null timeout means that the gap has no room for a request. */
    void aboutToPoll(ClientQueries client, @Nullable Duration timeout, long now) {
        WorkMonitor work = monitor.work();
        busyWhilePolling = work.isBusyWhilePolling();
        if (timeout == null || !sampling.isDue(now, work::hasPauses)) {
            return;
        }
        work.refresh(now);
        Set<TopicPartition> consumed = new HashSet<>(client.assignment());
        Set<TopicPartition> paused = new HashSet<>(work.pausedOnPurpose(client));
        paused.retainAll(consumed);
        consumed.removeAll(paused);

        Backlog.Sample ofPaused = paused.isEmpty() ? null : sample(client, paused, timeout);
        Backlog.Sample sample = sample(client, consumed, timeout);
        long end = monitor.ticker.nanos();
        if (sample == null) {
            sampling.unanswered(end, end - now);
            return;
        }
        boolean wasBehind = backlog.recent() != null && !backlog.isCaughtUp();
        waitingWhilePaused = ofPaused != null ? ofPaused.waiting() : 0;
        sampling.worked(work.recordCost());
        sampling.sampled(sample, consumed, end - now);
        if (wasBehind && backlog.isCaughtUp()) {
            cost.accept();
        }
    }

    private Backlog.@Nullable Sample sample(ClientQueries client, Set<TopicPartition> partitions, Duration timeout) {
        long unfinished = monitor.work().unfinishedBehindPosition(partitions);
        ClientQueries.Offsets offsets = client.offsets(partitions, timeout);
        return offsets != null
                ? new Backlog.Sample(monitor.ticker.nanos(), offsets.ends(), offsets.positions() - unfinished)
                : null;
    }

    /** A consumer that polls while its records wait for acks or for workers is busy all the same. */
    void pollEnded(long took) {
        if (!busyWhilePolling) {
            sampling.waited(took);
        }
    }

    /** Called regularly, on the watchdog's thread. */
    void tick(long now) {
        WorkersState workers = monitor.work().workers();
        if (workers != null && workers.outage() != null) {
            backlog.startOver();
            delay = null;
            return;
        }
        if (maxDelay == null) {
            return;
        }
        long wait = Math.max(monitor.work().longestWait(now), waitByOffsets());
        if (wait > maxDelay.toNanos()) {
            delay = wait;
            delayedAt = now;
        } else if (now - delayedAt >= DELAY_OVER) {
            delay = null;
        }
    }

    /** The latest wait that was over {@code max-delay}, unless waits have been within it for a while since. */
    @Nullable
    Long delay() {
        return delay;
    }

    /**
     * The records that are not finished. The client's own lag is fresher than a sample, but leaves out what it has
     * fetched, and stands still while it does not fetch.
     */
    long records() {
        long fetched = monitor.work().unfinished();
        long byClient = fetched == 0
                ? 0
                : fetched
                        + monitor.membership.lastAssignment().stream()
                                .mapToLong(it -> Objects.requireNonNullElse(metrics.recordsLag(it), 0L))
                                .sum();
        Long sampled = backlog.waiting();
        return Math.max(byClient, sampled != null ? sampled + waitingWhilePaused : 0);
    }

    ConsumerReport.Lag report(long now) {
        Backlog.Trend trend = backlog.recent();
        Long fetched = monitor.work().oldestAge(now);
        return new ConsumerReport.Lag(
                fetched != null ? Duration.ofNanos(Math.max(fetched, waitByOffsets())) : null,
                timeToDrain(trend),
                trend != null ? trend.in() : null,
                trend != null ? trend.out() : null);
    }

    private @Nullable Duration timeToDrain(Backlog.@Nullable Trend trend) {
        long records = records();
        if (records == 0) {
            return Duration.ZERO;
        }
        return trend != null && waitingWhilePaused == 0
                ? new Backlog.Trend(trend.from(), records, trend.over(), trend.in(), trend.out()).timeToDrain()
                : null;
    }

    private long waitByOffsets() {
        return backlog.isCaughtUp() ? 0 : backlog.oldestWait();
    }

    /** Zero for a record without a timestamp. */
    static long age(long timestamp) {
        return timestamp < 0 ? 0 : TimeUnit.MILLISECONDS.toNanos(Math.max(0, System.currentTimeMillis() - timestamp));
    }
}
