package io.github.kafkawatchdog.internal.workers.pump;

import io.github.kafkawatchdog.internal.offsets.FinishedWorkCommitter;
import io.github.kafkawatchdog.internal.offsets.UnfinishedOffsets;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.internal.workers.schedule.PartitionQueue;
import io.github.kafkawatchdog.internal.workers.schedule.Scheduler;
import io.github.kafkawatchdog.internal.workers.schedule.SharedScheduler;
import java.util.Collection;
import java.util.Map;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** Shows the scheduler's offsets to the committer, and passes its news on. */
record SchedulerOffsets<K, V>(
        SharedScheduler<K, V> shared,
        Assignment<K, V> assignment,
        GroupContact contact,
        PumpHost<K, V> host,
        Ticker ticker)
        implements FinishedWorkCommitter.Source {

    @Override
    public void withOffsets(java.util.function.Consumer<Collection<UnfinishedOffsets>> action) {
        shared.update(scheduler -> action.accept(scheduler.buffer.partitions().stream()
                .filter(partition -> mayCommit(scheduler, partition))
                .map(partition -> partition.offsets)
                .toList()));
    }

    boolean mayCommit(Scheduler<K, V> scheduler, PartitionQueue<K, V> partition) {
        return (scheduler.acknowledgments.allowCommits() || partition.offsets.isMarkerUnconfirmed())
                && assignment.mayCommit(partition.id);
    }

    @Override
    public void metadataLimited(int bits) {
        shared.update(scheduler -> scheduler.buffer.metadataBits = bits);
    }

    @Override
    public void topicUnknown(Map<TopicPartition, OffsetAndMetadata> offsets) {
        assignment.topicUnknown(offsets);
    }

    @Override
    public void answered(Map<TopicPartition, OffsetAndMetadata> offsets, @Nullable Exception failure) {
        if (failure == null) {
            contact.answered(ticker.nanos());
            offsets.keySet().stream().filter(assignment.assigned::contains).forEach(assignment.inGroup::add);
        }
        host.committed(offsets, failure);
    }
}
