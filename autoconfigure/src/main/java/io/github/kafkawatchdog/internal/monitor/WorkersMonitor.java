package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.WorkersView;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.InHand;
import io.github.kafkawatchdog.report.Phase;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Measures a listener that workers call, from their view. It is read at each tick, so that health and meters need not
 * take the workers' lock. The polling thread's own seeks and pauses only bound the buffer, and say nothing of the work.
 */
final class WorkersMonitor implements WorkMonitor {

    private static final int MOST_CALLS_LISTED = 100;

    /** A few failures in a row can look like an outage until the next call succeeds. */
    private static final long SHORTEST_OUTAGE = Duration.ofSeconds(1).toNanos();

    private final ConsumerMonitor monitor;
    private final WorkersView workers;

    /** How long a call may take before health is {@code DOWN}. */
    private final long callLimit;

    private final long patience;

    // Guarded by this.
    private final Workload workload = new Workload();
    private final BlockedPartitions blocked;
    private WorkersView.Totals counted;
    private long lastWorkAt;

    private volatile WorkersState state;
    private volatile long lastOutageAt;
    private volatile long lastFinishedAt;

    WorkersMonitor(ConsumerMonitor monitor, WorkersView workers) {
        Duration halfAWindow = monitor.plan().settings().window().dividedBy(2);
        this.monitor = monitor;
        this.workers = workers;
        this.callLimit = Math.max(
                monitor.plan().client().interval().toNanos(),
                monitor.plan().settings().keepAlive().toNanos());
        this.patience = halfAWindow.toNanos();
        this.blocked = new BlockedPartitions(halfAWindow);
        this.state = new WorkersState(workers.snapshot(), null, List.of());
        this.counted = state.view().totals();
        this.lastWorkAt = monitor.ticker.nanos();
        this.lastOutageAt = lastWorkAt;
        this.lastFinishedAt = lastWorkAt;
    }

    @Override
    public synchronized void refresh(long now) {
        WorkersView.Snapshot view = workers.snapshot();
        long finished = view.totals().finished() - counted.finished();
        long work = view.totals().workNanos() - counted.workNanos();
        if (view.outage() != null) {
            // Calls that fail say nothing of what a record costs.
            lastOutageAt = now;
            counted = view.totals();
        } else if (finished > 0) {
            workload.worked((int) finished, work, 0);
            workload.clientPollEnded();
            monitor.lag.cost.worked(finished, work);
            counted = view.totals();
        }
        lastFinishedAt = finished > 0 ? now : lastFinishedAt;
        if (finished > 0 || unfinished(view, any -> true) > 0) {
            lastWorkAt = now;
        }
        state = new WorkersState(view, outage(view, now), blocked.update(view, recordCost(), now));
    }

    /** Only a success ends an outage in the view, so on a topic that has gone quiet it would never end. */
    private WorkersView.@Nullable Outage outage(WorkersView.Snapshot view, long now) {
        WorkersView.Outage outage = view.outage();
        return outage != null && now - outage.since() >= SHORTEST_OUTAGE && now - lastWorkAt < patience ? outage : null;
    }

    @Override
    public synchronized void stopped() {
        WorkersView.Snapshot last = state.view();
        WorkersView.Limit none =
                new WorkersView.Limit(0, last.limit().most(), last.limit().auto(), null, WorkersView.HeldBy.NOTHING);
        state = new WorkersState(
                new WorkersView.Snapshot(
                        none, last.order(), List.of(), List.of(), List.of(), last.totals(), null, null),
                null,
                List.of());
    }

    @Override
    public boolean hasPauses() {
        return state.view().partitions().stream().anyMatch(WorkersView.Partition::paused);
    }

    @Override
    public Set<TopicPartition> pausedOnPurpose(ClientQueries client) {
        return state.partitions(WorkersView.Partition::paused);
    }

    @Override
    public long unfinishedBehindPosition(Set<TopicPartition> partitions) {
        return unfinished(state.view(), partitions::contains);
    }

    @Override
    public long unfinished() {
        return unfinished(state.view(), any -> true);
    }

    private static long unfinished(WorkersView.Snapshot view, Predicate<TopicPartition> partitions) {
        return view.partitions().stream()
                .filter(it -> partitions.test(it.partition()))
                .mapToLong(WorkersView.Partition::unfinished)
                .sum();
    }

    @Override
    public boolean isBusyWhilePolling() {
        return state.view().partitions().stream().anyMatch(it -> it.waiting() > 0 && !it.paused());
    }

    /** A record with no timestamp, or one in the future, is at least as old as its first call. */
    @Override
    public Long oldestAge(long now) {
        WorkersView.Snapshot view = state.view();
        return Stream.of(
                        view.partitions().stream().map(it -> LagMonitor.age(it.firstUnfinishedTimestamp())),
                        view.calls().stream().map(it -> now - it.firstStartedAt()),
                        view.failing().stream().map(it -> now - it.firstStartedAt()))
                .flatMap(Function.identity())
                .reduce(0L, Math::max);
    }

    @Override
    public long longestWait(long now) {
        WorkersState last = state;
        return last.view().partitions().stream()
                .filter(it -> !it.paused() && it.unfinished() > 0)
                .mapToLong(it -> longestWait(last, it, now))
                .max()
                .orElse(0);
    }

    /** The time in its own call is no wait for the oldest record, but it is one for the records behind its key. */
    private static long longestWait(WorkersState state, WorkersView.Partition partition, long now) {
        long age = LagMonitor.age(partition.firstUnfinishedTimestamp());
        WorkersView.Call call = partition.waiting() > 0 && !partition.ready() ? null : state.callOnOldest(partition);
        return call != null ? Math.max(0, age - (now - call.startedAt())) : age;
    }

    @Override
    public long recordCost() {
        return workload.recordCost();
    }

    @Override
    public long uncommitted() {
        return state.view().totals().uncommitted();
    }

    @Override
    public long finishedAheadOfCommit() {
        return state.view().commitTrail();
    }

    @Override
    public ConsumerReport.Outcomes outcomes() {
        WorkersView.Totals totals = state.view().totals();
        return new ConsumerReport.Outcomes(totals.finished(), totals.retries(), totals.givenUp());
    }

    @Override
    public long limit(long now) {
        return callLimit;
    }

    @Override
    public double callRatio(long now) {
        WorkersView.Call call = longestCall();
        return call != null ? (double) (now - call.startedAt()) / callLimit : 0;
    }

    @Override
    public @Nullable SlowCall slowCall(long now) {
        WorkersView.Call call = longestCall();
        long warnAt = monitor.pace.warnAt(callLimit);
        if (call == null || now - call.startedAt() < warnAt) {
            return null;
        }
        boolean keepAlive = callLimit > monitor.plan().client().interval().toNanos();
        return new SlowCall(
                keepAlive ? SlowCall.Setting.KEEP_ALIVE : SlowCall.Setting.INTERVAL,
                now - call.startedAt(),
                warnAt,
                callLimit,
                false,
                callLimit,
                Phase.LISTENER,
                WorkersState.inHand(call),
                call.thread(),
                call.worker());
    }

    @Override
    public Phase phase(long now) {
        return longestCall() != null ? Phase.LISTENER : monitor.pace.phase(now);
    }

    @Override
    public @Nullable InHand inHand() {
        WorkersView.Call call = longestCall();
        return call != null ? WorkersState.inHand(call) : null;
    }

    @Override
    public @Nullable InHand inPollingThreadsHand() {
        return null;
    }

    private WorkersView.@Nullable Call longestCall() {
        List<WorkersView.Call> calls = state.view().calls();
        return calls.isEmpty() ? null : calls.get(0);
    }

    @Override
    public ConsumerReport.Calls calls(long now) {
        WorkersState last = state;
        Set<WorkersView.Call> awaited = Set.copyOf(last.holdingUpRebalance());
        return new ConsumerReport.Calls(
                last.view().calls().stream()
                        .limit(MOST_CALLS_LISTED)
                        .map(it -> new ConsumerReport.Call(
                                WorkersState.inHand(it),
                                Duration.ofNanos(now - it.startedAt()),
                                it.attempt(),
                                awaited.contains(it)))
                        .toList(),
                last.view().failing().stream()
                        .map(it -> new ConsumerReport.Call(
                                WorkersState.inHand(it.partition(), it.offset(), it.records()),
                                Duration.ofNanos(now - it.firstStartedAt()),
                                it.attempts(),
                                false))
                        .sorted(Comparator.comparing(ConsumerReport.Call::age).reversed())
                        .limit(MOST_CALLS_LISTED)
                        .toList());
    }

    @Override
    public Progress.@Nullable Stall stall(long now) {
        Progress.Stall ofPolls = monitor.progress.stall(now);
        return ofPolls != null ? ofPolls : longestRetry(now);
    }

    /**
     * Attempts during an outage are no stall, so the time counts from its end. With the {@code outage} setting, neither
     * are those beside which no record has finished: they are how an outage begins.
     */
    private Progress.@Nullable Stall longestRetry(long now) {
        WorkersState last = state;
        if (now - lastOutageAt < patience) {
            return null;
        }
        Set<TopicPartition> paused = last.partitions(WorkersView.Partition::paused);
        boolean waitsOutOutages = monitor.plan().settings().outage() != null;
        Stream<WorkersView.Failing> inACall = last.view().calls().stream()
                .filter(it -> it.attempt() > 1)
                .map(it -> new WorkersView.Failing(
                        it.partition(), it.offset(), it.records(), it.attempt(), it.firstStartedAt()));
        return Stream.concat(last.view().failing().stream(), inACall)
                .filter(it -> !paused.contains(it.partition()))
                .filter(it -> !waitsOutOutages || lastFinishedAt - it.firstStartedAt() > 0)
                .map(it -> new Progress.Stall(
                        Progress.Kind.RETRIED,
                        it.partition() + "@" + it.offset(),
                        it.attempts(),
                        it.firstStartedAt(),
                        now))
                .filter(monitor.progress::isLong)
                .max(Comparator.comparingLong(it -> now - it.since()))
                .orElse(null);
    }

    @Override
    public WorkersState workers() {
        return state;
    }
}
