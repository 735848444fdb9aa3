package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.report.CommitFailure;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetCommitCallback;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;

/** What the parts that serve one consumer have in common. */
public final class ConsumerContext {

    private final Owner owner;
    private final JoinTracker joins;
    private final PollClock clock;
    private final ConsumerObserver observer;
    private final Ticker ticker;
    private volatile Plan plan;

    /** No fault of the observer's reaches those who call it through this context. */
    public ConsumerContext(Plan plan, Owner owner, ClientMetrics metrics, ConsumerObserver observer, Ticker ticker) {
        this.plan = plan;
        this.owner = owner;
        this.joins = new JoinTracker(metrics, plan.client());
        this.clock = new PollClock(owner, ticker);
        this.observer = guarded(observer);
        this.ticker = ticker;
    }

    private static ConsumerObserver guarded(ConsumerObserver observer) {
        InvocationHandler handler = (proxy, method, args) -> {
            try {
                return Calls.forward(observer, method, args);
            } catch (Throwable fault) {
                FaultGuard.note(fault);
                return null;
            }
        };
        return (ConsumerObserver) Proxy.newProxyInstance(
                ConsumerObserver.class.getClassLoader(), new Class<?>[] {ConsumerObserver.class}, handler);
    }

    public Plan plan() {
        return plan;
    }

    /** Call it on the consumer's thread, while no batch is out. */
    public void changePlan(Plan next) {
        plan = next;
        observer.planChanged(next);
    }

    /** How long the client may go without a poll just now, in nanoseconds. */
    public long clientLimit() {
        ClientSettings client = plan.client();
        return (joins.isJoining() ? client.limitWhileJoining() : client.interval()).toNanos();
    }

    /** Makes a synchronous commit of these offsets, and reports it. */
    public void reportCommit(Map<TopicPartition, OffsetAndMetadata> sent, Runnable commit) {
        long start = ticker.nanos();

        try {
            waitForCommit(sent.keySet(), commit);
        } catch (RuntimeException e) {
            commitEnded(sent, e, start, joins.round());
            throw e;
        }
        commitEnded(sent, null, start, joins.round());
    }

    /** Reports only that the thread is in a synchronous commit while this runs. */
    public void waitForCommit(Set<TopicPartition> partitions, Runnable commit) {
        observer.commitBegins(partitions);
        try {
            commit.run();
        } finally {
            observer.commitReturned();
        }
    }

    /** Returns the callback for an asynchronous commit that is about to be sent, which reports it and then runs this one. */
    public OffsetCommitCallback reportingCommit(
            Map<TopicPartition, OffsetAndMetadata> sent, OffsetCommitCallback then) {
        long start = ticker.nanos();
        long round = joins.round();
        return (committed, failure) -> {
            commitEnded(sent, failure, start, round);
            then.onComplete(committed, failure);
        };
    }

    private void commitEnded(
            Map<TopicPartition, OffsetAndMetadata> sent, @Nullable Exception failure, long start, long round) {
        if (failure == null) {
            observer.committed(sent, ticker.nanos() - start);
        } else if (!(failure instanceof WakeupException)) {
            CommitFailure kind = CommitFailures.classify(failure);
            if (kind == CommitFailure.REBALANCE_IN_PROGRESS) {
                joins.commitRefused(round);
            }
            observer.commitFailed(kind, failure);
        }
    }

    public Owner owner() {
        return owner;
    }

    public JoinTracker joins() {
        return joins;
    }

    public PollClock clock() {
        return clock;
    }

    public ConsumerObserver observer() {
        return observer;
    }

    public Ticker ticker() {
        return ticker;
    }
}
