package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.Order;
import java.util.List;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What monitoring may know of one consumer's workers. Any thread may ask; nothing here calls the client. Times are
 * readings of the watchdog's ticker.
 */
public interface WorkersView {

    /** Takes the workers' lock for a time that grows with workers and partitions, but not with records. */
    Snapshot snapshot();

    /**
     * The workers at one moment.
     *
     * @param order the order in force, which the listener may have made stricter than the default
     * @param calls the calls of the listener in flight, the oldest first
     * @param failing the records that have failed, and are in the error handler or wait for their next attempt
     * @param outage null unless the dependency is taken to be down
     * @param rebalanceWaitsSince null unless a rebalance is waiting for the calls on partitions that are leaving
     */
    record Snapshot(
            Limit limit,
            Order order,
            List<Call> calls,
            List<Failing> failing,
            List<Partition> partitions,
            Totals totals,
            @Nullable Outage outage,
            @Nullable Long rebalanceWaitsSince) {

        /** Records that are fetched, and wait for a worker or for their key. */
        public int waiting() {
            return partitions.stream().mapToInt(Partition::waiting).sum();
        }

        /** The heap that the records take which are waiting or in a call, before they are deserialized. */
        public long bytes() {
            return partitions.stream().mapToLong(Partition::bytes).sum();
        }

        public long commitTrail() {
            return partitions.stream().mapToLong(Partition::commitTrail).sum();
        }
    }

    /**
     * The limit on calls.
     *
     * @param calls how many may run at once just now, whoever chose that
     * @param most the fixed number of workers, or the most that {@code auto} takes
     * @param recordsPerSecond this consumer's share of the rate, or null if there is none
     * @param heldBy what has lately kept a record that was ready from its call
     */
    record Limit(
            int calls, int most, boolean auto, @Nullable Double recordsPerSecond, HeldBy heldBy) {}

    enum HeldBy {
        /** No record was ready: there are none, or their keys are busy. */
        NOTHING,
        /** The fixed number, or {@code auto} while it is still growing. */
        WORKERS,
        MAX_WORKERS,
        /** {@code auto} has found that more calls at once would only queue or fail. */
        DEPENDENCY,
        CONNECTION_POOL,
        RATE,
        OUTAGE
    }

    /**
     * Counts since the start, and what a crash would repeat now.
     *
     * @param workNanos the time in calls of the listener, failed ones included. Waits and back-offs are not.
     * @param retries how often a record was handed to the listener again after a failure or a nack
     * @param givenUp records that the error handler recovered or skipped
     * @param uncommitted records whose call has begun, and that no confirmed commit covers
     */
    record Totals(long finished, long workNanos, long retries, long givenUp, long uncommitted) {}

    /**
     * A call of the listener in flight.
     *
     * @param worker the worker's number, from 1
     * @param offset that of its record, or of a batch's first
     * @param records 1, or the size of the batch
     * @param attempt 1, or more if the record is being retried
     * @param firstStartedAt when the first attempt began, or the last outage ended if that is later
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
     * A record, or a batch from that offset, between two attempts.
     *
     * @param attempts how many calls it has had
     */
    record Failing(TopicPartition partition, long offset, int records, int attempts, long firstStartedAt) {}

    /**
     * Every call fails.
     *
     * @param exception the name of the class that the last failed call threw
     * @param boundEndsAt when the error handler may give records up again, or null without the {@code outage} setting
     */
    record Outage(long since, String exception, @Nullable Long boundEndsAt) {}

    /** Why a partition is not fetched. */
    enum Bound {
        NONE,
        /** It has its share of the buffer. Any backlog does that. */
        MEMORY,
        /** Its commit's metadata can list no more unfinished records. */
        METADATA,
        /** Too many of its records wait for an acknowledgment. */
        ACKNOWLEDGMENTS
    }

    /**
     * An assigned partition.
     *
     * @param unfinished records that are fetched and not finished: add them to the client's lag
     * @param waiting those of them that no worker has been given
     * @param firstUnfinished the offset that holds the commit back, or -1 if nothing does
     * @param firstUnfinishedTimestamp that record's own timestamp, in milliseconds of the epoch, or -1
     * @param commitTrail how many records beyond that offset have finished
     * @param paused whether the application has paused it
     * @param leaving whether a rebalance is taking it away
     * @param ready whether any of its records waits only for a free worker. One that is at a bound with none ready
     *     stands still behind the record at {@code firstUnfinished}.
     * @param hottestKeyRecords the unfinished records of the key that has most
     * @param hottestKeyShare that key's share of the partition's records, from 0 to 1, since it last had none unfinished.
     *     It is 1 with {@code order: partition} or null keys, and 0 with {@code order: none}.
     */
    record Partition(
            TopicPartition partition,
            int unfinished,
            int waiting,
            long bytes,
            long firstUnfinished,
            long firstUnfinishedTimestamp,
            long commitTrail,
            Bound bound,
            boolean paused,
            boolean leaving,
            boolean ready,
            int hottestKeyRecords,
            double hottestKeyShare) {}
}
