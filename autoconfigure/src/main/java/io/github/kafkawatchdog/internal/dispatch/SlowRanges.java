package io.github.kafkawatchdog.internal.dispatch;

import io.github.kafkawatchdog.internal.client.DeliveredRecords;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.TopicPartition;

/**
 * The offsets of the slices that took about an interval or more. If the member was evicted, or its commit was left out,
 * those records come again, and the slow ones may sit together anywhere among them. Quick calls on other records prove
 * nothing about them, so they go out a few at a time, whatever rebalances in between.
 *
 * <p>It keeps one range for each partition that the consumer has read.
 */
final class SlowRanges {

    /** At most {@code most} of the records from {@code from} up to {@code to} go into one slice. */
    private record Range(long from, long to, int most) {}

    private final Map<TopicPartition, Range> ranges = new HashMap<>();
    private final int mostAtFirst;

    SlowRanges(int mostAtFirst) {
        this.mostAtFirst = mostAtFirst;
    }

    void add(DeliveredRecords slice) {
        int most = Math.max(1, Math.min(mostAtFirst, slice.size() / 2));
        slice.forEachRange((partition, from, to) -> ranges.merge(
                partition,
                new Range(from, to, most),
                (earlier, later) -> earlier.to <= from
                        ? later
                        : new Range(
                                Math.min(earlier.from, from), Math.max(earlier.to, to), Math.min(earlier.most, most))));
    }

    /**
     * Returns how many of the next {@code wanted} held records may go into a slice.
     *
     * @param alone whether the slice has nothing yet. A range's records get a slice of their own.
     */
    int allowed(PartitionRecords<?, ?> records, int wanted, boolean alone) {
        Range range = ranges.isEmpty() ? null : ranges.get(records.partition);
        if (range == null || records.offsetAt(records.next) >= range.to) {
            return wanted;
        }
        int before = 0;
        while (before < wanted && records.offsetAt(records.next + before) < range.from) {
            before++;
        }
        return before > 0 || !alone ? before : Math.min(wanted, range.most);
    }

    boolean covers(PartitionRecords<?, ?> records, int index) {
        Range range = ranges.isEmpty() ? null : ranges.get(records.partition);
        return range != null && range.from <= records.offsetAt(index) && records.offsetAt(index) < range.to;
    }
}
