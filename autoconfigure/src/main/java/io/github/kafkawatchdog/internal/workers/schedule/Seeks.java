package io.github.kafkawatchdog.internal.workers.schedule;

/**
 * What a seek means for records that finish out of order. Part of the {@link Scheduler}, and under its lock.
 *
 * <p>A seek back drops all from its target on, to be fetched again, and never moves the client forward. So seeks back from
 * several calls go to the lowest. A seek forward passes over only records beyond all that workers have had. So it finishes
 * none that is running or failing, or that waits behind one of those.
 */
public final class Seeks<K, V> {

    /**
     * A seek from outside the partition's calls.
     *
     * @param relative whether its target is one of the partition's ends. Such a seek may be a way to read that offset.
     * @param complete whether the container has made all the seeks that it had queued
     */
    record Request(long target, boolean forward, boolean relative, boolean complete) {}

    private final Scheduler<K, V> scheduler;

    Seeks(Scheduler<K, V> scheduler) {
        this.scheduler = scheduler;
    }

    /** Asks for a seek to an offset. One that workers have passed before is a seek back, even after another such seek. */
    public void request(PartitionQueue<K, V> partition, long target) {
        Request earlier = partition.requestedSeek;
        boolean forward = target > partition.furthestHandedOut;
        if (forward && target == partition.storedOffset) {
            // A rebalance listener may repeat its seek for the partitions that it keeps.
            return;
        }
        long lowest = earlier != null && !earlier.forward && !earlier.relative && !forward
                ? Math.min(target, earlier.target)
                : target;
        request(partition, new Request(lowest, forward, false, false));
    }

    public void requestEnd(PartitionQueue<K, V> partition, long offset, boolean beginning) {
        request(partition, new Request(offset, !beginning, true, false));
    }

    private void request(PartitionQueue<K, V> partition, Request request) {
        partition.requestedSeek = request;
        scheduler.reclaim(partition);
    }

    /** Makes the seeks that have been asked for, in partitions where no call is running. */
    public void makeRequested() {
        for (PartitionQueue<K, V> partition : scheduler.buffer.partitions()) {
            Request request = partition.requestedSeek;
            if (request != null) {
                partition.requestedSeek = new Request(request.target, request.forward, request.relative, true);
                makeRequested(partition);
            }
        }
    }

    private void makeRequested(PartitionQueue<K, V> partition) {
        Request request = partition.requestedSeek;
        if (request != null
                && request.complete
                && (partition.fetched || request.relative)
                && !scheduler.hasCallOn(partition)) {
            partition.requestedSeek = null;
            if (request.forward) {
                forward(partition, request.target);
            } else {
                back(partition, request.target);
            }
        }
    }

    /** Takes out a seek to an offset that comes before the partition's first record. It is the pump's to check and make. */
    public long takeRequestBeforeFetch(PartitionQueue<K, V> partition) {
        Request request = partition.requestedSeek;
        if (request == null || request.relative || partition.fetched) {
            return PartitionQueue.NOWHERE;
        }
        partition.requestedSeek = null;
        return request.target;
    }

    /** Where the application finds the partition: at a seek that it has asked for, or at the first unfinished record. */
    public long position(PartitionQueue<K, V> partition) {
        if (partition.requestedSeek != null) {
            return partition.requestedSeek.target;
        }
        long first = partition.offsets.firstUnfinished();
        return first >= 0 ? first : partition.clientSeek;
    }

    /** The index from which the call's own last seek, or else a seek back that waits, leaves its records unfinished. */
    int firstToComeAgain(HandOut<K, V> handOut) {
        Long own = handOut.outcome.seeks.get(handOut.partition.id);
        Request waiting = handOut.partition.requestedSeek;
        if (own != null) {
            return handOut.isWithinCall(own) ? handOut.indexOf(own) : Integer.MAX_VALUE;
        }
        return waiting != null && !waiting.forward ? handOut.indexOf(waiting.target) : Integer.MAX_VALUE;
    }

    /** Makes the seeks of a call that has ended, other than one among its own records, and those that waited for it. */
    void afterCall(HandOut<K, V> handOut) {
        handOut.outcome.seeks.forEach((id, target) -> {
            PartitionQueue<K, V> partition = scheduler.buffer.partition(id);
            if (partition == null || (partition == handOut.partition && handOut.abandoned)) {
                return;
            }
            if (partition != handOut.partition) {
                request(partition, target);
            } else if (target < handOut.position() && !handOut.isWithinCall(target)) {
                back(partition, target);
            } else if (target > handOut.position() && handOut.rewinds == partition.rewinds) {
                forward(partition, target);
            }
        });
        makeRequested(handOut.partition);
    }

    private void back(PartitionQueue<K, V> partition, long target) {
        if (partition.position == PartitionQueue.NOWHERE || target < partition.position) {
            drop(partition, target);
            partition.clientSeek = target;
        }
    }

    private void forward(PartitionQueue<K, V> partition, long target) {
        partition.skipTo(target);
        moveClientForward(partition, target);
    }

    /** Moves the client past what it cannot return, such as a record that cannot be deserialized. */
    public void moveClientForward(PartitionQueue<K, V> partition, long target) {
        if (target > partition.position) {
            partition.position = partition.clientSeek = target;
        }
    }

    /** Forgets all from this offset on. Whatever is still running there counts for nothing. */
    void drop(PartitionQueue<K, V> partition, long target) {
        scheduler.reclaim(partition);
        for (Worker<K, V> worker : scheduler.workers) {
            HandOut<K, V> handOut = worker.handOut;
            if (handOut != null && handOut.partition == partition) {
                handOut.unsettled().forEach(task -> task.stale |= task.offset >= target);
            }
            scheduler.acknowledgments.dropFrom(worker, partition, target);
        }
        scheduler.retries.dropFrom(partition, target);
        partition.rewind(target);
    }
}
