package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.client.ConsumerView;
import io.github.kafkawatchdog.internal.client.KeepAliveStatus;
import io.github.kafkawatchdog.internal.dispatch.Dispatcher;
import io.github.kafkawatchdog.internal.keepalive.KeepAlive;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.keepalive.WorkingCallRule;
import io.github.kafkawatchdog.internal.offsets.CommitRetries;
import io.github.kafkawatchdog.internal.offsets.Committer;
import io.github.kafkawatchdog.internal.offsets.OffsetTracker;
import io.github.kafkawatchdog.internal.offsets.RememberedWork;
import io.github.kafkawatchdog.internal.offsets.StartOffsetCommitter;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.ThreadActivity;
import java.util.Collection;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.function.Predicate;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The parts that serve a consumer without workers, wired together. It is also what monitoring may read of them. */
final class ConsumerParts<K, V> extends ConsumerView {

    /** The client itself. Under keep-alive, only for code that runs inside one of its calls. */
    final Consumer<K, V> raw;

    /** The client as the application's thread must use it. */
    final Consumer<K, V> client;

    final ConsumerContext context;
    final OffsetTracker offsets = new OffsetTracker();
    final Committer committer;
    final RememberedWork remembered;
    final CommitRetries retries;
    final Dispatcher<K, V> dispatcher;
    final Reporting reporting;
    final Polls<K, V> polls;
    final @Nullable SharedClient<K, V> shared;
    private final @Nullable KeepAlive keepAlive;

    /** Takes the plan that {@code protect} has too, since the mode can change and the wiring cannot. */
    ConsumerParts(Consumer<K, V> raw, ConsumerContext context, Plan protecting, Executor keepAliveThreads) {
        super(context);
        this.raw = raw;
        this.context = context;
        this.shared = protecting.keepsAlive() ? share() : null;
        this.keepAlive = shared != null ? keepAlive(shared, protecting, keepAliveThreads) : null;
        this.client = shared != null ? shared.forContainer() : raw;
        this.remembered = new RememberedWork(client, offsets, context);
        this.committer = new Committer(client, offsets, remembered, context);
        StartOffsetCommitter startOffsets = new StartOffsetCommitter(client, offsets, remembered, context);
        this.retries = new CommitRetries(client, offsets, committer, startOffsets, context);
        this.dispatcher = new Dispatcher<>(client, offsets, startOffsets, remembered, context);

        this.reporting = new Reporting(raw, context, new ClientQueries(client, dispatcher::paused, offsets::position));
        this.polls = new Polls<>(this);
    }

    private KeepAlive keepAlive(SharedClient<K, V> client, Plan plan, Executor threads) {
        if (!plan.keepsAliveAutomatically()) {
            return new KeepAlive(
                    client, plan.settings().keepAlive(), plan.client().interval(), context.ticker(), threads);
        }
        WorkingCallRule rule = new WorkingCallRule(
                plan, context.clock()::call, context.joins()::isJoining, new ThreadActivity()::hasRun);
        return new KeepAlive(client, rule, context.ticker(), threads);
    }

    private SharedClient<K, V> share() {

        return new SharedClient<>(raw, context.plan().client(), offsets, new SharedClient.Host() {
            @Override
            public boolean isWorkingOn(Predicate<TopicPartition> partitions) {
                return dispatcher.isWorkingOn(partitions);
            }

            @Override
            public boolean commitFirstPositions(Set<TopicPartition> assigned) {
                return startOffsetsOnRaw().commitFirstPositions(assigned);
            }

            @Override
            public void beforeRevocation() {
                Committer onRaw = new Committer(raw, offsets, remembered, context);
                new CommitRetries(raw, offsets, onRaw, startOffsetsOnRaw(), context).beforeRevocation();
            }
        });
    }

    private StartOffsetCommitter startOffsetsOnRaw() {
        return new StartOffsetCommitter(raw, offsets, remembered, context);
    }

    /** These partitions are no longer the application's. */
    void drop(Collection<TopicPartition> partitions) {
        dispatcher.drop(partitions);
        remembered.forget(partitions);
    }

    void checkKeepAlive() {
        if (keepAlive != null && keepAlive() != null && polls.isSubscribed()) {
            keepAlive.check(context.clock()::gap, context.clientLimit());
        }
    }

    @Override
    public int held() {
        return dispatcher.held();
    }

    @Override
    public long uncommitted() {
        return offsets.uncommitted() + dispatcher.unreported();
    }

    @Override
    public long remembered() {
        return remembered.count();
    }

    @Override
    public long fixedCost() {
        return dispatcher.fixedCost();
    }

    @Override
    public @Nullable KeepAliveStatus keepAlive() {
        Plan plan = context.plan();
        if (!plan.keepsAliveAutomatically()) {
            return plan.keepsAlive() ? keepAlive : null;
        }
        // A container may be retrying an earlier batch. A loop without one has simply stopped polling.
        boolean working = plan.traits().container() || dispatcher.hasBatch();
        return working && context.clock().hasMeasurableThread() ? keepAlive : null;
    }
}
