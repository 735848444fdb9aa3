package io.github.kafkawatchdog.internal.offsets;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * The records that workers finished beyond a partition's committed offset, for an owner that has no workers. It skips
 * them, and its commits list those that are still ahead.
 *
 * <p>The log may have been truncated or made anew since. So each record is checked as it is fetched, and no commit is
 * moved past one that has not been. Guarded by its {@link OffsetTracker}.
 */
final class FinishedRecords {

    private final TopicPartition partition;
    private final CommitMetadata metadata;

    /** The offset that the metadata came with. */
    private final long origin;

    /** The group's offset, as far as this member knows. */
    private long committed;

    private long checkedTo;

    private FinishedRecords(TopicPartition partition, CommitMetadata metadata, long origin) {
        this.partition = partition;
        this.metadata = metadata;
        this.origin = origin;
        this.committed = origin;
        this.checkedTo = origin;
    }

    /** Returns null unless the commit's metadata tells of finished records. */
    static @Nullable FinishedRecords of(TopicPartition partition, @Nullable OffsetAndMetadata commit) {
        CommitMetadata metadata = commit != null ? CommitMetadata.decode(partition, commit) : null;
        if (commit == null || metadata == null) {
            return null;
        }
        FinishedRecords finished = new FinishedRecords(partition, metadata, commit.offset());
        return finished.count() > 0 ? finished : null;
    }

    /** How many offsets beyond the group's have finished. */
    long count() {
        return Math.max(0, metadata.end - committed - (metadata.unfinished.length - firstListedFrom(committed)));
    }

    /** Returns the records that have not finished, or null if one shows that the metadata no longer applies. */
    <K, V> @Nullable List<ConsumerRecord<K, V>> filter(List<ConsumerRecord<K, V>> fetched) {
        List<ConsumerRecord<K, V>> unfinished = new ArrayList<>();
        // By index, since an iterator would start a tracer's spans.
        for (int i = 0; i < fetched.size(); i++) {
            ConsumerRecord<K, V> record = fetched.get(i);
            if (isOfAnotherLog(record)) {
                return null;
            } else if (!contains(record.offset())) {
                unfinished.add(record);
            }
        }
        // Lower after a seek back: what the client has yet to return again must still be filtered.
        checkedTo = fetched.get(fetched.size() - 1).offset() + 1;
        return unfinished.size() < fetched.size() ? unfinished : fetched;
    }

    /** The client has reset its position to an earlier one, or the record is newer than any that finished. */
    private boolean isOfAnotherLog(ConsumerRecord<?, ?> record) {

        long offset = record.offset();
        boolean newer = record.leaderEpoch().orElse(-1) > metadata.newestEpoch
                || (contains(offset) && record.timestamp() > metadata.newestTimestamp);
        return offset < origin || (offset < metadata.end && newer);
    }

    private boolean contains(long offset) {

        return origin <= offset && offset < metadata.end && Arrays.binarySearch(metadata.unfinished, offset) < 0;
    }

    /** Whether a seek to this record, which has been fetched, asks for another attempt and not for a replay. */
    boolean isRetry(long offset) {
        return offset >= committed && !contains(offset);
    }

    /** Moves a commit past the finished records that follow it, and lists the rest in its metadata. */
    OffsetAndMetadata addTo(OffsetAndMetadata commit) {
        if (commit.offset() < origin || commit.offset() >= metadata.end) {
            return commit;
        }
        long offset = pastFinished(commit.offset());
        long[] ahead = Arrays.copyOfRange(metadata.unfinished, firstListedFrom(offset), metadata.unfinished.length);
        String text = offset + ahead.length < metadata.end
                ? new CommitMetadata(metadata.end, ahead, metadata.newestTimestamp, metadata.newestEpoch)
                        .encode(partition, offset)
                : commit.metadata();
        // An earlier record's epoch would look like a truncation to the next owner.
        return new OffsetAndMetadata(offset, offset == commit.offset() ? commit.leaderEpoch() : Optional.empty(), text);
    }

    /** Returns whether any finished record is still ahead of the group's offset. */
    boolean committed(long offset) {
        committed = offset;
        return offset >= origin && count() > 0;
    }

    /** Returns the group's offset if the records there have been skipped, so that no listener's commit will move it. */
    @Nullable
    OffsetAndMetadata commitAtSkipped() {
        return pastFinished(committed) > committed ? new OffsetAndMetadata(committed) : null;
    }

    private long pastFinished(long offset) {
        int listed = firstListedFrom(offset);
        long unfinished = listed < metadata.unfinished.length ? metadata.unfinished[listed] : metadata.end;
        return Math.max(offset, Math.min(unfinished, checkedTo));
    }

    private int firstListedFrom(long offset) {
        int index = Arrays.binarySearch(metadata.unfinished, offset);
        return index >= 0 ? index : -index - 1;
    }
}
