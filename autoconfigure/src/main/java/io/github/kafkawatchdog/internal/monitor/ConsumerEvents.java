package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.ConsumerObserver;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** Takes what the consumer's thread reports into a {@link ConsumerMonitor}. */
final class ConsumerEvents implements ConsumerObserver {

    private static final Duration LONGEST_QUERY = Duration.ofSeconds(1);

    private final ConsumerMonitor monitor;
    private final PollGapMonitor pace;
    private final Ticker ticker;
    private final DeliveredRecords.RangeConsumer advanced;

    /** The phases to return to. A commit can be inside a callback, and a callback inside a commit. */
    private final Deque<Phase> outerPhases = new ArrayDeque<>(4);

    private PollGapMonitor.Ended lastGap = new PollGapMonitor.Ended(0, 0);
    private boolean sought;
    private boolean pollFailed;
    private @Nullable Long uncommittedWhenLeaving;

    ConsumerEvents(ConsumerMonitor monitor) {
        this.monitor = monitor;
        this.pace = monitor.pace;
        this.ticker = monitor.ticker;
        this.advanced = (partition, from, to) -> monitor.progress.advanced(partition);
    }

    @Override
    public void planChanged(Plan plan) {
        monitor.follow(plan);
    }

    @Override
    public void subscribed() {
        monitor.membership.subscribed(ticker.nanos());
    }

    @Override
    public void assignedByHand(Set<TopicPartition> partitions) {
        monitor.progress.givenUp(monitor.membership.report(ticker.nanos()).assignment().stream()
                .filter(it -> !partitions.contains(it))
                .toList());
        monitor.membership.assignedByHand(partitions);
    }

    @Override
    public void rebalanceRequested() {
        monitor.membership.rebalanceRequested(ticker.nanos());
    }

    @Override
    public void pollBegins(Duration timeout) {
        pollFailed = false;
        lastGap = pace.pollBegins(ticker.nanos(), timeout);
    }

    @Override
    public void aboutToPoll(ClientQueries client) {
        long now = ticker.nanos();
        endBatch(now);
        if (monitor.progress.hasPauses()) {
            monitor.progress.stillPaused(client.paused());
        }
        if (monitor.backlog.wantsSample(now)) {
            Duration interval = monitor.plan().client().interval();
            Duration timeout = Collections.min(List.of(LONGEST_QUERY, interval.dividedBy(10)));
            // The query delays the poll, so it is skipped when the gap has no room for it.
            if (lastGap.unpolled() + 3 * timeout.toNanos() < interval.toNanos()) {
                monitor.backlog.sampled(now, client.backlog(timeout), monitor.workload.handled());
            }
        }
    }

    private void endBatch(long now) {
        DeliveredRecords batch = monitor.batch;
        monitor.batch = null;
        if (batch != null && !sought) {
            batch.forEachRange(advanced);
        }
        sought = false;

        int count = batch != null ? batch.size() : 0;
        int held = monitor.view().held();
        monitor.workload.worked(count, lastGap.work(), held);
        if (monitor.workload.uncut() >= monitor.plan().settings().warnAt().toNanos()) {
            monitor.backlog.uncutGapIsLong(now);
        }
        if (count > 0 && monitor.membership.isSubscribed()) {
            monitor.diagnosis.batchEnded(monitor.workload, monitor.view().fixedCost());
        }
        if (held == 0) {
            monitor.workload.clientPollEnded();
        }
    }

    @Override
    public void fetched(ConsumerRecords<?, ?> records) {}

    @Override
    public void pollFailed(RuntimeException exception) {
        pollFailed = true;
        if (monitor.batch != null) {
            endBatch(ticker.nanos());
        }
        if (!(exception instanceof WakeupException)) {
            monitor.progress.pollThrew(exception, ticker.nanos());
            monitor.membership.failed(exception, ticker.nanos());
        }
    }

    @Override
    public void pollEnded(@Nullable DeliveredRecords batch) {
        long now = ticker.nanos();
        pace.pollEnds(now);
        monitor.batch = batch;
        if (!pollFailed) {
            monitor.progress.pollReturned();
        }
        int held = monitor.view().held();
        if (batch != null ? batch.isFirstOfItsPoll() : held == 0) {
            monitor.workload.clientPollEnded();
        }
        monitor.workload.polled(batch != null, held);
        if (monitor.view().isJoining()) {
            monitor.membership.joinSeen(now);
        }
        monitor.membership.pollEnded(now);
        monitor.announce();
    }

    @Override
    public void cut() {
        monitor.count(ConsumerMetricsRecorder::cut);
    }

    /** A seek to a record that was just delivered is a retry. The first one names the record that failed. */
    @Override
    public void sought(TopicPartition partition, long offset) {
        DeliveredRecords batch = monitor.batch;
        if (!sought && batch != null) {
            batch.forEachRange((delivered, from, to) -> {
                if (delivered.equals(partition) && from <= offset && offset < to) {
                    monitor.progress.retried(partition, offset, ticker.nanos());
                }
            });
        }
        sought = true;
    }

    @Override
    public void soughtToAnEnd(Collection<TopicPartition> partitions) {}

    @Override
    public void paused(Collection<TopicPartition> partitions) {
        monitor.progress.paused(partitions, ticker.nanos());
    }

    @Override
    public void resumed(Collection<TopicPartition> partitions) {
        monitor.progress.resumed(partitions);
    }

    @Override
    public void commitBegins() {
        outerPhases.push(pace.gap.enter(Phase.COMMIT));
    }

    @Override
    public void commitReturned() {
        pace.gap.enter(outerPhases.pop());
    }

    @Override
    public void committed(Map<TopicPartition, OffsetAndMetadata> offsets, long latency) {
        monitor.commits.committed(latency);
        monitor.count(recorder -> recorder.commit(latency));
    }

    @Override
    public void commitFailed(CommitFailure kind, Exception exception) {
        long now = ticker.nanos();
        countFailure(kind);
        pace.checkOverrun(now);
        monitor.membership.failed(exception, now);
        monitor.announce();
    }

    @Override
    public void commitLeftOut() {
        countFailure(CommitFailure.GENERATION_LOST);
    }

    private void countFailure(CommitFailure kind) {
        monitor.commits.failed(kind);
        monitor.count(recorder -> recorder.commitFailed(kind));
    }

    @Override
    public void partitionsChanged(
            Change change, Collection<TopicPartition> partitions, @Nullable ConsumerGroupMetadata member) {
        long now = ticker.nanos();
        pace.checkOverrun(now);
        switch (change) {
            case ASSIGNED -> monitor.membership.assigned(partitions, member, now);
            case REVOKED -> monitor.membership.revoked(partitions, member, now);
            case LOST -> monitor.membership.lost(partitions, now);
        }
        if (!partitions.isEmpty()) {
            monitor.backlog.restart();
        }
        monitor.announce();
    }

    @Override
    public void callbackBegins(Change change, Collection<TopicPartition> partitions, ClientQueries client) {
        outerPhases.push(pace.callbackBegins());
    }

    @Override
    public void callbackEnded(Change change, Collection<TopicPartition> partitions) {
        pace.callbackEnds(outerPhases.pop());
        if (change != Change.ASSIGNED) {
            monitor.progress.givenUp(partitions);
        }
    }

    @Override
    public void aboutToLeave() {
        pace.checkOverrun(ticker.nanos());
    }

    @Override
    public void leaving() {
        uncommittedWhenLeaving = monitor.uncommitted();
        monitor.membership.leaving();
    }

    @Override
    public void left(boolean closed) {
        monitor.left(closed, uncommittedWhenLeaving);
    }

    @Override
    public void notice(String message) {
        WatchdogLog.info(monitor.id(), message);
    }

    @Override
    public void warning(String message) {
        WatchdogLog.warn(monitor.id(), message);
    }
}
