package io.github.kafkawatchdog.internal.monitor;

import io.github.kafkawatchdog.internal.client.ClientQueries;
import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.report.ConsumerReport;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Counts what becomes of the records of a listener that the consumer's own thread calls. That thread writes; any may read.
 *
 * <p>The error handler is not asked, so any handler will do. A record of a failed call is retried if its partition is sought
 * back to it, or if it is in the next call: a container that keeps records for another attempt pauses until then. Otherwise
 * it has been given up.
 */
public final class RecordOutcomes {

    private final ConsumerMonitor monitor;
    private final Owner owner;

    /** Where partitions were sought to since the last poll. */
    private final Map<TopicPartition, Long> soughtTo = new HashMap<>();

    /** The records of the last call, if it failed, that are not known to come again. */
    private List<ConsumerRecord<?, ?>> failing = new ArrayList<>();

    /** Whether the failure was blamed on the first of them. */
    private boolean firstIsBlamed;

    /** The records of the call in progress, if the container kept them from a failed one. Dropped at the next poll. */
    private List<ConsumerRecord<?, ?>> kept = List.of();

    private final AtomicLong finished = new AtomicLong();
    private final AtomicLong retries = new AtomicLong();
    private final AtomicLong givenUp = new AtomicLong();

    RecordOutcomes(ConsumerMonitor monitor, Owner owner) {
        this.monitor = monitor;
        this.owner = owner;
    }

    public void recordFailed(ConsumerRecord<?, ?> record) {
        failing = new ArrayList<>(List.of(record));
    }

    /** A batch may blame one record, by itself or else by its index. Those before it have succeeded. */
    public void batchFailed(@Nullable ConsumerRecord<?, ?> blamed, int blamedIndex) {
        List<ConsumerRecord<?, ?>> records = new ArrayList<>();
        DeliveredRecords batch = monitor.batch;
        if (batch != null) {
            batch.forEachRecord(records::add);
        } else {
            records.addAll(kept);
        }
        int first = IntStream.range(0, records.size())
                .filter(index -> blamed != null ? isSame(blamed, records.get(index)) : index == blamedIndex)
                .findFirst()
                .orElse(-1);
        firstIsBlamed = first >= 0;
        failing = records.subList(Math.max(0, first), records.size());
    }

    /** The call after a failed one has this record. */
    public void nextCallHas(ConsumerRecord<?, ?> record) {
        retry(failed -> isSame(failed, record));
        giveUpTheRest();
    }

    /** The call after a failed one has a batch of this size. */
    public void nextCallHasBatch(int size) {
        if (monitor.batch == null) {
            int recovered = firstIsBlamed && size < failing.size() ? 1 : 0;
            kept = List.copyOf(failing.subList(recovered, failing.size()));
            failing.subList(recovered, failing.size()).clear();
            retries.addAndGet(kept.size());
        }
        giveUpTheRest();
    }

    void sought(TopicPartition partition, long offset) {
        soughtTo.put(partition, offset);
        retry(this::isSoughtBack);
    }

    /** A container gives up a record that could not be deserialized without a call. */
    void batchEnded(DeliveredRecords batch) {
        finished.addAndGet(batch.size() - (soughtTo.isEmpty() ? 0 : count(batch, this::isSoughtBack)));
        givenUp.addAndGet(count(batch, record -> owner.isUnreadable(record) && !isSoughtBack(record)));
    }

    void aboutToPoll(ClientQueries client) {
        soughtTo.clear();
        kept = List.of();
        if (!failing.isEmpty() && !monitor.progress.hasPauses()) {
            // An error handler goes on with a batch whose partitions it has lost, and has nothing left to pause.
            Set<TopicPartition> assigned = client.assignment();
            failing.removeIf(record -> !assigned.contains(partitionOf(record)));
            giveUpTheRest();
        }
    }

    /** What becomes of these partitions' records is their next owner's to count. */
    void forget(Collection<TopicPartition> partitions) {
        failing.removeIf(record -> partitions.contains(partitionOf(record)));
    }

    ConsumerReport.Outcomes report() {
        return new ConsumerReport.Outcomes(finished.get(), retries.get(), givenUp.get());
    }

    private void retry(Predicate<ConsumerRecord<?, ?>> comesAgain) {
        int before = failing.size();
        failing.removeIf(comesAgain);
        retries.addAndGet(before - failing.size());
    }

    private void giveUpTheRest() {
        givenUp.addAndGet(failing.size());
        failing = new ArrayList<>();
    }

    private boolean isSoughtBack(ConsumerRecord<?, ?> record) {
        return record.offset() >= soughtTo.getOrDefault(partitionOf(record), Long.MAX_VALUE);
    }

    private static int count(DeliveredRecords batch, Predicate<ConsumerRecord<?, ?>> test) {
        int[] count = {0};
        batch.forEachRecord(record -> count[0] += test.test(record) ? 1 : 0);
        return count[0];
    }

    private static boolean isSame(ConsumerRecord<?, ?> one, ConsumerRecord<?, ?> other) {
        return one.offset() == other.offset() && partitionOf(one).equals(partitionOf(other));
    }

    private static TopicPartition partitionOf(ConsumerRecord<?, ?> record) {
        return new TopicPartition(record.topic(), record.partition());
    }
}
