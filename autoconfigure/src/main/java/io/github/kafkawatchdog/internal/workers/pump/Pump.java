package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.client.ClientMetrics;
import io.github.kafkawatchdog.internal.offsets.FinishedWorkCommitter;
import io.github.kafkawatchdog.internal.settings.Order;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.support.WatchdogLog;
import io.github.kafkawatchdog.internal.workers.records.RecordReader;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.Scheduler;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import io.github.kafkawatchdog.internal.workers.schedule.Task;
import io.github.kafkawatchdog.internal.workers.schedule.Worker;
import io.github.kafkawatchdog.internal.workers.schedule.WorkerPlan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/**
 * What the consumer's own thread does in place of calling the listener: it fetches into the scheduler, starts workers,
 * commits what has finished, and sees them through rebalances, pauses and the stop.
 *
 * <p>It has no thread of its own. Each of the container's polls is one round, and returns no records, so the container goes
 * on obeying its stop, pause and seek requests between rounds. All fields are that thread's, unless they are volatile.
 */
public final class Pump<K, V> {

    /** The longest poll while any work is unfinished or uncommitted. */
    private static final Duration ROUND = Duration.ofMillis(100);

    /** Under the consumer protocol, a commit's answer does not end a poll. */
    private static final Duration ROUND_WITH_COMMIT_AWAITED = Duration.ofMillis(2);

    /** Retry topics pause a partition for every back-off, and the others must not wait long for that. */
    private static final Duration PARTITION_PAUSE_WAIT = Duration.ofMillis(500);

    public final Assignment<K, V> assignment;
    public final FinishedWorkCommitter commits;
    public final PumpRequests requests;
    public final Rebalances<K, V> rebalances;
    public final RateShare<K, V> rateShare;

    final PumpClient<K, V> client;
    final ContainerSeeks<K, V> seeks;

    private final WorkerPlan plan;
    private final SharedScheduler<K, V> shared;
    private final RecordReader<K, V> reader;
    private final PumpHost<K, V> host;
    private final Ticker ticker;
    private final GroupContact contact;
    private final SchedulerOffsets<K, V> offsets;
    private final PumpWaits<K, V> waits;

    private long tickedAt;
    private boolean lastPollThrew;
    private boolean stopping;
    private boolean stopped;
    private volatile @Nullable Error failure;

    /** Takes the client twice: as monitoring sees it, and as it is. */
    public Pump(
            Consumer<K, V> observed,
            Consumer<K, V> unobserved,
            SharedScheduler<K, V> shared,
            RecordReader<K, V> reader,
            PumpHost<K, V> host,
            Ticker ticker) {
        this.plan = shared.read(scheduler -> scheduler.plan);
        this.client = new PumpClient<>(observed, shared.pump);
        this.shared = shared;
        this.reader = reader;
        this.host = host;
        this.ticker = ticker;
        this.tickedAt = ticker.nanos();
        this.requests = new PumpRequests(shared.pump::call, ticker);
        this.assignment = new Assignment<>(client, shared, ticker);
        this.contact = new GroupContact(new ClientMetrics(unobserved.metrics()), plan.client(), tickedAt);
        this.offsets = new SchedulerOffsets<>(shared, assignment, contact, host, ticker);
        this.commits = new FinishedWorkCommitter(observed, unobserved, offsets, host.name(), ticker);
        this.seeks = new ContainerSeeks<>(this, shared, host);
        this.waits = new PumpWaits<>(this, shared, host, plan, ticker);
        this.rateShare = new RateShare<>(shared, host);
        this.rebalances = new Rebalances<>(this, shared, contact, waits, ticker);
    }

    void round(Duration timeout) {
        Error error = failure;
        if (error != null) {
            throw error;
        }
        lastPollThrew = false;

        assignment.roundBegins();
        shared.update(scheduler -> scheduler.seeks.makeRequested());
        shared.pump.roundBegins();
        client.throwIfWoken();
        rebalances.followClientIfInDoubt();
        updateRateShare();
        serveWorkers();
        assignment.readCommits();
        seeks.makeRequestedBeforeFetch();
        commits.throwIfDenied();
        commits.commitIfDue();
        Duration longest = commits.isAwaited() ? ROUND_WITH_COMMIT_AWAITED : hasWork() ? ROUND : timeout;
        ConsumerRecords<K, V> records = poll(longest.compareTo(timeout) < 0 ? longest : timeout);
        if (records.isEmpty() && plan.commitsPastMarkers()) {
            assignment.advancePastMarkers();
        }
        host.polled();
    }

    private ConsumerRecords<K, V> poll(Duration timeout) {
        assignment.adjustFetching();
        try {
            ConsumerRecords<K, V> records = client.poll(timeout);
            contact.polled(ticker.nanos());
            confirmOwnership();
            reader.recordsOf(records).forEach(this::add);
            return records;
        } catch (KafkaException e) {
            lastPollThrew = !(e instanceof WakeupException);
            assignment.seeks.pollFailed(e);
            throw e;
        } catch (RuntimeException e) {
            assignment.refetchLastPoll();
            throw e;
        } finally {
            reader.pollEnded();
        }
    }

    /** Whether the container is now handling an exception from the client, and may seek past its cause. */
    boolean lastPollThrew() {
        return lastPollThrew;
    }

    private void confirmOwnership() {
        long until = contact.ownsUntil(ticker.nanos());
        shared.update(scheduler -> scheduler.ownUntil(until));
    }

    void serveWorkers() {
        shared.pump.answer();
        requests.runWaiting();
        long now = ticker.nanos();
        if (now - tickedAt >= ROUND.toNanos() * 4 / 5) {
            tickedAt = now;
            confirmOwnership();
            int waitingForConnections = host.waitingForConnections();
            shared.update(scheduler -> {
                scheduler.tick(now);
                scheduler.limit.poolSampled(waitingForConnections, now);
            });
        }
        // A thousand workers take seconds to start, and the client must be polled meanwhile.
        boolean started = true;
        while (started && ticker.nanos() - now < ROUND.toNanos()) {
            started = shared.addWorkerIfWanted().map(this::start).orElse(false);
        }
    }

    private boolean start(Worker<K, V> worker) {
        try {
            host.startWorker(worker);
            return true;
        } catch (RuntimeException | OutOfMemoryError e) {
            shared.couldNotStart(worker);
            if (host.isRunning() && worker.number == 1 && !(e instanceof RejectedExecutionException)) {
                fail(new Error("No worker of " + host.name() + " could be started", e));
            } else if (host.isRunning()) {
                WatchdogLog.warn(
                        host.name(),
                        "Worker %d could not be started, so no more will be: %s".formatted(worker.number, e));
            }
            return false;
        }
    }

    /** An error has ended a worker. The container's next poll throws it, as if its own thread had met it. */
    public void fail(Error error) {
        failure = error;
        shared.stop();
        shared.pump.call();
    }

    void updateRateShare() {
        rateShare.update(client.direct(), assignment.assigned, ticker);
    }

    /** Whether the stop's wait for calls is over. */
    boolean hasStopped() {
        return stopped;
    }

    boolean hasWork() {
        return commits.isInFlight()
                || assignment.hasUnreadCommits()
                || shared.read(scheduler -> scheduler.limit.running() > 0
                        || scheduler.buffer.partitions().stream()
                                .anyMatch(it -> it.unfinished() > 0
                                        || (it.offsets.hasChanged() && offsets.mayCommit(scheduler, it))));
    }

    /** Keys are read outside the lock, since that can run the application's code. */
    private void add(TopicPartition id, List<ConsumerRecord<K, V>> records) {
        assignment.seeks.fetched(id);
        Order order = shared.read(Scheduler::order);
        List<Task<K, V>> tasks = new ArrayList<>(records.size());
        for (ConsumerRecord<K, V> record : records) {
            Object key = order == Order.KEY ? reader.keyOf(id, record) : RecordReader.SHARED_KEY;
            tasks.add(new Task<>(record, order != Order.NONE ? key : null, reader.prepareForBuffer(record)));
        }
        shared.update(scheduler -> {
            PartitionQueue<K, V> partition = scheduler.buffer.partition(id);
            if (partition != null && !tasks.isEmpty()) {
                scheduler.add(partition, tasks);
            }
        });
    }

    /** The application has done what is sure to be right only a partition at a time. Any thread may call this. */
    public void orderByPartitionUnlessSet(String why) {
        if (plan.settings().order() == null && shared.read(Scheduler::orderByPartition)) {
            WatchdogLog.warn(host.name(), "From now on " + OrderAdvice.byPartition(why));
        }
    }

    /** The container reports itself paused when this returns, which has always meant that no call is running. */
    void pause(Collection<TopicPartition> partitions) {
        assignment.setPaused(partitions, true);
        assignment.adjustFetching();
        List<PartitionQueue<K, V>> paused = shared.read(scheduler -> scheduler.buffer.partitions(partitions));
        boolean all = host.isPauseRequested();
        waits.until(
                scheduler -> paused.stream().noneMatch(scheduler::hasCallOn) || (all && !host.isPauseRequested()),
                after(all ? plan.waits().pause() : PARTITION_PAUSE_WAIT),
                () -> {});
    }

    /** Lets the calls in flight end, and commits their work. Only the first call does anything. */
    public void stop() {
        if (stopping) {
            return;
        }
        stopping = true;
        shared.stop();
        long deadline = after(plan.waits().stop());
        if (!waits.until(Scheduler::haveAllEnded, deadline, this::keepMembership)) {
            waits.warnOfCallsLeft("the stop", plan.waits().stop(), assignment.assigned);
        }
        stopped = true;
        shared.update(scheduler -> scheduler.buffer.partitions().forEach(scheduler::abandonCalls));
        // The group takes no commit until a rebalance is over, and only a poll sees one through.
        while (waits.commit()) {
            if (ticker.nanos() - deadline >= 0 || !pollWhileStopping(ROUND)) {
                WatchdogLog.warn(host.name(), "A rebalance held up the stop's commit, so records may be repeated.");
                return;
            }
        }
    }

    /** The calls that a stop waits for may outlast the interval. */
    private void keepMembership() {
        if (ticker.nanos() - contact.polledAt() > ROUND.toNanos() * 3) {
            pollWhileStopping(Duration.ZERO);
        }
    }

    /** Returns false if the client has failed, which the container need not hear of: it is stopping anyway. */
    private boolean pollWhileStopping(Duration timeout) {
        try {
            poll(timeout);
            return true;
        } catch (KafkaException | IllegalStateException e) {
            return e instanceof WakeupException;
        }
    }

    private long after(Duration wait) {
        return ticker.nanos() + wait.toNanos();
    }
}
