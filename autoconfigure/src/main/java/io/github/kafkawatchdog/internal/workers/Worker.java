package io.github.kafkawatchdog.internal.workers;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** The records that one worker answers for. Guarded by the scheduler's lock. */
final class Worker<K, V> {

    final int number;

    @Nullable
    HandOut<K, V> handOut;

    /** Failed records, at most one a partition. They stay here because an error handler counts attempts by thread. */
    final List<Task<K, V>> retries = new ArrayList<>(0);

    /** Records that it went on from without a commit, in the order of their delivery. Its next commit covers them. */
    final Map<TopicPartition, Deque<Task<K, V>>> unacknowledged = new HashMap<>();

    long lastCallEndedAt;

    Worker(int number) {
        this.number = number;
    }

    void addUnacknowledged(Task<K, V> task) {
        task.dropRecord();
        unacknowledged
                .computeIfAbsent(task.queue().partition.id, id -> new ArrayDeque<>())
                .add(task);
    }

    /**
     * The offset that the worker's next record of this partition must be above. Its container keeps only the highest
     * acknowledged offset of a partition, so it could drop the acknowledgment of a lower one.
     */
    long floor(PartitionQueue<K, V> partition, boolean awaitsAcknowledgments) {
        for (Task<K, V> retry : retries) {
            if (retry.queue().partition == partition) {
                return Long.MAX_VALUE;
            }
        }
        Deque<Task<K, V>> open = awaitsAcknowledgments ? unacknowledged.get(partition.id) : null;
        return open != null ? open.getLast().offset : -1;
    }

    boolean hasRetriesOrOpenAcks() {
        return !retries.isEmpty() || !unacknowledged.isEmpty();
    }
}
