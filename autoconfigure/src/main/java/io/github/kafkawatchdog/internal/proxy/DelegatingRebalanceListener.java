package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged;
import io.github.kafkawatchdog.internal.dispatch.Dispatcher;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.report.Phase;
import java.util.Collection;
import java.util.List;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Carries the client's rebalance callbacks to the user's listener unchanged, and tells the watchdog's own parts. */
final class DelegatingRebalanceListener {

    static final ConsumerRebalanceListener NOBODY = listener((change, partitions) -> {});

    private final Consumer<?, ?> client;
    private final Dispatcher<?, ?> dispatcher;
    private final Commits commits;
    private final @Nullable SharedClient<?, ?> shared;
    private final ConsumerMonitor watch;

    DelegatingRebalanceListener(
            Consumer<?, ?> client,
            Dispatcher<?, ?> dispatcher,
            Commits commits,
            @Nullable SharedClient<?, ?> shared,
            ConsumerMonitor watch) {
        this.client = client;
        this.dispatcher = dispatcher;
        this.commits = commits;
        this.shared = shared;
        this.watch = watch;
    }

    static ConsumerRebalanceListener listener(BiConsumer<PartitionsChanged.Change, Collection<TopicPartition>> target) {
        return new ConsumerRebalanceListener() {
            @Override
            public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
                target.accept(PartitionsChanged.Change.ASSIGNED, partitions);
            }

            @Override
            public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
                target.accept(PartitionsChanged.Change.REVOKED, partitions);
            }

            @Override
            public void onPartitionsLost(Collection<TopicPartition> partitions) {
                target.accept(PartitionsChanged.Change.LOST, partitions);
            }
        };
    }

    static void tell(
            ConsumerRebalanceListener listener,
            PartitionsChanged.Change change,
            Collection<TopicPartition> partitions) {
        switch (change) {
            case ASSIGNED -> listener.onPartitionsAssigned(partitions);
            case REVOKED -> listener.onPartitionsRevoked(partitions);
            case LOST -> listener.onPartitionsLost(partitions);
        }
    }

    /** Called inside a poll of the client, which under keep-alive may be on the watchdog's thread. */
    void onChange(
            PartitionsChanged.Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        FaultGuard.run(() -> record(change, partitions));
        if (shared == null
                || !shared.putsOff(change, partitions, listener((later, those) -> deliver(later, those, users)))) {
            deliver(change, partitions, users);
        }
    }

    private void record(PartitionsChanged.Change change, Collection<TopicPartition> partitions) {
        long now = watch.ticker.nanos();
        watch.pace.checkOverrun(now);
        switch (change) {
            case ASSIGNED -> watch.membership.assigned(partitions, client.groupMetadata(), now);
            case REVOKED -> watch.membership.revoked(partitions, client.groupMetadata(), now);
            case LOST -> watch.membership.lost(partitions, now);
        }
        if (!partitions.isEmpty()) {
            watch.backlog.restart();
        }
        watch.announce();
    }

    private void deliver(
            PartitionsChanged.Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        // The user's listener may change the collection that it is given.
        List<TopicPartition> changed = List.copyOf(partitions);
        if (change == PartitionsChanged.Change.ASSIGNED) {
            commits.forget(changed);
        }
        Phase before = watch.pace.callbackBegins();
        try {
            tell(users, change, partitions);
            if (change == PartitionsChanged.Change.REVOKED) {
                commits.commitParked();
            }
        } finally {
            watch.pace.callbackEnds(before);
            // Only now: the callback may have committed, or asked for a position.
            if (change == PartitionsChanged.Change.ASSIGNED) {
                dispatcher.assigned(changed);
            } else {
                dispatcher.givenUp(changed);
                commits.forget(changed);
                if (change == PartitionsChanged.Change.LOST) {
                    commits.lost(changed);
                } else {
                    commits.revoked(changed);
                }
                watch.givenUp(changed);
            }
        }
    }
}
