package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.internal.support.FaultGuard;
import io.github.kafkawatchdog.report.Dispatch;
import java.util.Collection;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerGroupMetadata;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.common.TopicPartition;

/** Carries the client's rebalance callbacks to the user's listener unchanged, and tells the watchdog's own parts. */
final class DelegatingRebalanceListener {

    private final ConsumerParts<?, ?> parts;
    private final ConsumerContext context;

    DelegatingRebalanceListener(ConsumerParts<?, ?> parts) {
        this.parts = parts;
        this.context = parts.context;
    }

    /** Called inside a poll of the client, which under keep-alive may be on the watchdog's thread. */
    void onChange(Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        FaultGuard.run(() -> noteMembership(change, partitions));
        SharedClient<?, ?> shared = parts.shared;
        if (shared == null
                || !shared.defer(
                        change,
                        partitions,
                        RebalanceCallbacks.listener((later, those) -> deliver(later, those, users)))) {
            deliver(change, partitions, users);
        }
    }

    private void noteMembership(Change change, Collection<TopicPartition> partitions) {
        ConsumerGroupMetadata member = change != Change.LOST ? parts.raw.groupMetadata() : null;
        context.observer().partitionsChanged(change, partitions, member);
        switch (change) {
            case ASSIGNED -> context.joins().assigned(member);
            case REVOKED -> context.joins().revoked(member);
            case LOST -> context.joins().left();
        }
    }

    private void deliver(Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        // The user's listener may change the collection that it is given.
        List<TopicPartition> changed = List.copyOf(partitions);
        Runnable callback = () -> RebalanceCallbacks.tell(users, change, partitions);
        context.observer().callbackBegins(change, changed, parts.queries);
        try {
            if (change == Change.ASSIGNED) {
                assigned(changed, callback);
            } else {
                takenAway(change == Change.LOST, changed, callback);
            }
        } finally {
            context.clock().callbackEnded();
            context.observer().callbackEnded(change, changed);
        }
    }

    private void assigned(List<TopicPartition> partitions, Runnable callback) {
        parts.offsets.assigned(partitions);
        // Before the callback, whose commit would overwrite the metadata.
        parts.remembered.assigned(partitions);
        parts.remembered.read();
        try {
            parts.committer.inAssignedCallback(callback);
            parts.retries.afterAssignment();
        } finally {
            parts.dispatcher.assigned(partitions);
        }
    }

    private void takenAway(boolean lost, List<TopicPartition> partitions, Runnable callback) {
        Plan plan = context.plan();
        try {
            if (!lost
                    && plan.client().autoCommit()
                    && plan.dispatch() != Dispatch.OBSERVED
                    && parts.polls.isPolling()) {
                parts.committer.autoCommitAgain(partitions);
            }
            callback.run();
            if (!lost) {
                parts.retries.beforeRevocation();
            }
        } finally {
            // Only now: the callback may have committed, or asked for a position.
            parts.drop(partitions);
            // A loop knows when it has lost a partition, so what it still commits is its own decision.
            if (lost && plan.protectsAContainer()) {
                parts.offsets.lost(partitions);
            } else {
                parts.offsets.revoked(partitions);
            }
        }
    }
}
