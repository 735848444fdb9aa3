package io.github.kafkawatchdog.internal.workers.schedule;

/**
 * Keeps one consumer's buffer within {@value #MOST} bytes of heap, and one record more for each partition.
 *
 * <p>One poll can return far more than that, of compressed records, and from any partition. So fetching stops at half the
 * bound, and the end of a poll that still does not fit is dropped and fetched again. The last quarter is kept for
 * partitions that have next to nothing, so that stuck partitions cannot keep the others from the workers.
 */
public final class MemoryBounds {

    public static final long MOST = 32 << 20;

    private static final long FETCH_BELOW = MOST / 2;
    private static final long RESERVE = MOST / 4;

    /** The client keeps a partition's whole response while that is paused, so a share should take one in. */
    private static final long SMALLEST_SHARE = 2 << 20;

    private final RecordBuffer<?, ?> buffer;

    MemoryBounds(RecordBuffer<?, ?> buffer) {
        this.buffer = buffer;
    }

    private long share() {
        return Math.max(
                SMALLEST_SHARE, FETCH_BELOW / Math.max(1, buffer.partitions().size()));
    }

    private long reserve() {
        return RESERVE / Math.max(1, Math.min(buffer.calls, buffer.partitions().size()));
    }

    boolean hasItsShare(PartitionQueue<?, ?> partition) {
        return partition.bytes >= share();
    }

    public boolean mayFetch(PartitionQueue<?, ?> partition, boolean workersAreIdle) {
        if (partition.isHoldingBack() || hasItsShare(partition)) {
            return false;
        }
        return buffer.bytes < FETCH_BELOW || (workersAreIdle && partition.bytes == 0);
    }

    /** Whether the partition takes one more record of a poll. */
    boolean keeps(PartitionQueue<?, ?> partition, int bytes) {
        long own = partition.bytes + bytes;
        long all = buffer.bytes + bytes;
        return partition.bytes == 0
                || (all <= MOST - RESERVE && own <= 2 * share())
                || (all <= MOST && own <= reserve())
                // Or a record larger than the bound would be fetched again and again.
                || (all - bytes < FETCH_BELOW && own - bytes < share());
    }

    /** Whether a partition that was paused for want of room should be fetched again at once. */
    boolean isRunningLow(PartitionQueue<?, ?> partition) {
        return partition.fetchPaused
                && !partition.paused
                && !partition.isHoldingBack()
                && partition.bytes < share() / 2
                && buffer.bytes < FETCH_BELOW * 3 / 4;
    }

    /** What a batch may take. Its records are deserialized together, and every worker may have one. */
    long largestBatch() {
        return Math.max(64 << 10, MOST / 8 / buffer.calls);
    }
}
