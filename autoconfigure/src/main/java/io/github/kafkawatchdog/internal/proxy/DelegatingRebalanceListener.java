package io.github.kafkawatchdog.internal.proxy;

import io.github.kafkawatchdog.event.PartitionsChanged.Change;
import io.github.kafkawatchdog.internal.client.ConsumerContext;
import io.github.kafkawatchdog.internal.keepalive.SharedClient;
import io.github.kafkawatchdog.internal.settings.Plan;
import io.github.kafkawatchdog.report.Dispatch;
import java.util.Collection;
import java.util.List;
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

    void onChange(Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        parts.reporting.partitionsChanged(change, partitions);
        SharedClient<?, ?> shared = parts.shared;
        if (shared == null
                || !shared.defer(
                        change,
                        partitions,
                        RebalanceCallbacks.listener((later, those) -> deliver(later, those, users)))) {
            deliver(change, partitions, users);
        }
    }

    private void deliver(Change change, Collection<TopicPartition> partitions, ConsumerRebalanceListener users) {
        Runnable callback = () -> RebalanceCallbacks.tell(users, change, partitions);
        parts.reporting.callBack(change, partitions, changed -> {
            if (change == Change.ASSIGNED) {
                assigned(changed, callback);
            } else {
                takenAway(change == Change.LOST, changed, callback);
            }
        });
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
