package io.github.kafkawatchdog.internal.client;

import java.util.List;
import org.apache.kafka.common.TopicPartition;

/** What monitoring may know of one consumer's workers. Any thread may ask; nothing here calls the client. */
public interface WorkersView {

    /** Takes the workers' lock for a time that grows with workers and partitions, but not with records. */
    Snapshot snapshot();

    /**
     * The workers at one moment.
     *
     * @param workers how many there are
     * @param calls one for each busy worker, the oldest first
     * @param finished records finished since the start
     * @param workNanos the time that workers have spent on records since the start, failed attempts included
     */
    record Snapshot(int workers, List<Call> calls, List<Partition> partitions, long finished, long workNanos) {

        /** Records that are fetched, and wait for a worker or for their key. */
        public int waiting() {
            return partitions.stream().mapToInt(Partition::waiting).sum();
        }

        /** The serialized size of the records that are waiting or in a call. */
        public long bytes() {
            return partitions.stream().mapToLong(Partition::bytes).sum();
        }

        public long commitTrail() {
            return partitions.stream().mapToLong(Partition::commitTrail).sum();
        }
    }

    /**
     * A call in flight, with its error handling. Times are readings of the watchdog's ticker.
     *
     * @param worker the worker's number, from 1
     * @param offset that of its record, or of a batch's first
     * @param records 1, or the size of the batch
     * @param attempt 1, or more if the record is being retried
     * @param firstStartedAt when the first attempt began
     */
    record Call(
            int worker,
            Thread thread,
            TopicPartition partition,
            long offset,
            int records,
            long startedAt,
            int attempt,
            long firstStartedAt) {}

    /**
     * An assigned partition.
     *
     * @param unfinished records that are fetched and not finished: add them to the client's lag
     * @param waiting those of them that no worker has been given
     * @param firstUnfinished the offset that holds the commit back, or -1 if nothing does
     * @param commitTrail how many records beyond that offset have finished
     * @param blocked whether it has reached its bound, and is not fetched. Any backlog does that.
     * @param paused whether the application has paused it
     * @param hottestKeyRecords the unfinished records of the key that has most. If they are nearly all of a blocked
     *     partition's, that key holds up the others.
     * @param hottestKeyShare that key's share of the partition's records, from 0 to 1, since it last had none unfinished.
     *     It is 1 with {@code order: partition} or null keys, and 0 with {@code order: none}.
     */
    record Partition(
            TopicPartition partition,
            int unfinished,
            int waiting,
            long bytes,
            long firstUnfinished,
            long commitTrail,
            boolean blocked,
            boolean paused,
            int hottestKeyRecords,
            double hottestKeyShare) {}
}
