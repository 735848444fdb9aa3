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
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** Takes what the consumer's thread reports into a {@link ConsumerMonitor}. */
final class ConsumerEvents implements ConsumerObserver {

    private static final Duration LONGEST_QUERY = Duration.ofSeconds(1);
    private static final Duration HUNG_COMMIT = Duration.ofSeconds(10);

    private final ConsumerMonitor monitor;
    private final PollGapMonitor pace;
    private final Ticker ticker;
    private final long interval;
    private final Duration queryTimeout;
    private final DeliveredRecords.RangeConsumer advanced;
    private final Supplier<Set<String>> assignedTopics;

    /** The phases to return to. A commit can be inside a callback, and a callback inside a commit. */
    private final Deque<Phase> outerPhases = new ArrayDeque<>(4);

    private PollGapMonitor.Ended lastGap = new PollGapMonitor.Ended(0, 0);
    /** The partitions that will not go on from where the batch that is out ends. */
    private final Set<TopicPartition> sought = new HashSet<>();

    private long pollBeganAt;
    private long commitBeganAt;
    private boolean idle;
    private boolean pollFailed;
    private @Nullable Long uncommittedWhenLeaving;

    ConsumerEvents(ConsumerMonitor monitor) {
        this.interval = monitor.plan().client().interval().toNanos();
        this.queryTimeout = Duration.ofNanos(Math.min(LONGEST_QUERY.toNanos(), interval / 10));
        this.monitor = monitor;
        this.pace = monitor.pace;
        this.ticker = monitor.ticker;
        this.assignedTopics = monitor.membership::topics;
        this.advanced = (partition, from, to) -> {
            if (sought.isEmpty()) {
                monitor.progress.advanced(partition);
            }
            if (!sought.contains(partition)) {
                monitor.resets.delivered(partition, to);
            }
        };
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
        monitor.forget(monitor.membership.report(ticker.nanos()).assignment().stream()
                .filter(it -> !partitions.contains(it))
                .toList());
        monitor.resets.assigned(partitions);
        monitor.membership.assignedByHand(partitions);
    }

    @Override
    public void rebalanceRequested() {
        monitor.membership.rebalanceRequested(ticker.nanos());
    }

    @Override
    public void pollBegins(long now) {
        pollFailed = false;
        pollBeganAt = now;
        lastGap = pace.pollBegins(now);
    }

    @Override
    public void aboutToPoll(ClientQueries client) {
        long now = pollBeganAt;
        endBatch();
        if (monitor.progress.hasPauses()) {
            monitor.progress.stillPaused(client.paused());
        }
        if (monitor.outcomes != null) {
            monitor.outcomes.aboutToPoll(client);
        }
        // A query delays the poll, so it is put off if that could be what gets the consumer evicted.
        long spare = interval - lastGap.unpolled();
        boolean hasRoom = spare > 3 * queryTimeout.toNanos();
        if (hasRoom || spare < 0) {
            monitor.topics.check(client, queryTimeout).forEach(monitor.diagnosis::topicMissing);
        }
        monitor.resets.askForCommitted(client, queryTimeout);
        if (idle && hasRoom) {
            monitor.resets.idle(client, queryTimeout, now);
        }
        monitor.lag.aboutToPoll(client, hasRoom || spare < 0 ? queryTimeout : null, now);
        pollBeganAt = ticker.nanos();
    }

    private void endBatch() {
        DeliveredRecords batch = monitor.batch;
        int count = batch != null ? batch.size() : 0;
        int held = monitor.view().held();
        monitor.workload.worked(count, lastGap.work(), held);
        if (batch != null) {
            batch.forEachRange(advanced);
            monitor.lag.batchEnded(batch, lastGap.work());
            monitor.work().batchEnded(batch, lastGap.work(), held == 0);
        }
        monitor.batch = null;
        sought.clear();

        if (held == 0) {
            monitor.workload.clientPollEnded();
        }
    }

    @Override
    public void fetched(ConsumerRecords<?, ?> records) {
        monitor.topics.fetched();
        monitor.resets.fetched(records, ticker);
    }

    @Override
    public void pollFailed(RuntimeException exception) {
        pollFailed = true;
        if (monitor.batch != null) {
            endBatch();
        }
        if (!(exception instanceof WakeupException)) {
            monitor.progress.pollThrew(exception, ticker.nanos());
            monitor.membership.failed(exception, ticker.nanos());
        }
    }

    @Override
    public void pollEnded(long now, @Nullable DeliveredRecords batch) {
        pace.pollEnds();
        monitor.batch = batch;
        if (!pollFailed) {
            monitor.progress.pollReturned(assignedTopics, now);
        }
        idle = batch == null && !pollFailed;
        monitor.lag.pollEnded(now - pollBeganAt);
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

    @Override
    public void sought(TopicPartition partition, long offset) {
        if (sought.isEmpty()) {
            monitor.work().sought(partition, offset, ticker.nanos());
        }
        if (monitor.outcomes != null) {
            monitor.outcomes.sought(partition, offset);
        }
        sought.add(partition);
        monitor.resets.sought(partition, offset);
    }

    @Override
    public void soughtToAnEnd(Collection<TopicPartition> partitions) {
        sought.addAll(partitions);
        monitor.resets.forget(partitions);
    }

    @Override
    public void paused(Collection<TopicPartition> partitions) {
        monitor.work().paused(partitions, ticker.nanos());
    }

    @Override
    public void resumed(Collection<TopicPartition> partitions) {
        monitor.progress.resumed(partitions);
    }

    @Override
    public void commitBegins(Set<TopicPartition> partitions) {
        commitBeganAt = ticker.nanos();
        monitor.progress.acknowledged(partitions, commitBeganAt);
        outerPhases.push(pace.enter(Phase.COMMIT));
    }

    @Override
    public void commitReturned() {
        pace.enter(outerPhases.pop());
        if (ticker.nanos() - commitBeganAt >= Math.min(HUNG_COMMIT.toNanos(), interval / 2)) {
            monitor.topics.commitHung(monitor.membership.topics());
        }
    }

    @Override
    public void committed(Map<TopicPartition, OffsetAndMetadata> offsets, long latency) {
        monitor.commits.committed(latency);
        monitor.progress.acknowledged(offsets.keySet(), ticker.nanos());
        monitor.count(recorder -> recorder.commit(latency));
    }

    @Override
    public void commitFailed(CommitFailure kind, Exception exception) {
        long now = ticker.nanos();
        countFailure(kind);
        monitor.progress.refused(exception, now);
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
        monitor.announce();
    }

    @Override
    public void callbackBegins(Change change, Collection<TopicPartition> partitions, ClientQueries client) {
        outerPhases.push(pace.enter(Phase.REBALANCE_CALLBACK));
        if (change == Change.ASSIGNED) {
            monitor.resets.assigned(partitions);
            monitor.resets.askForCommitted(client, queryTimeout);
        }
    }

    @Override
    public void callbackEnded(Change change, Collection<TopicPartition> partitions) {
        pace.callbackEnds(outerPhases.pop());
        if (change != Change.ASSIGNED) {
            // Their batch may end only after this, when the callback comes from inside a commit or a close.
            sought.addAll(monitor.batch != null ? partitions : List.of());
            monitor.forget(partitions);
        }
    }

    @Override
    public void aboutToLeave() {
        pace.checkOverrun(ticker.nanos());
    }

    @Override
    public void leaving() {
        monitor.work().refresh(ticker.nanos());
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
