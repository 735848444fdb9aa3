package io.github.kafkawatchdog.internal.offsets;

import java.util.Arrays;
import java.util.Optional;
import java.util.stream.LongStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * What may be committed for one partition whose records finish out of order: the lowest unfinished offset, with what has
 * finished beyond it as metadata.
 *
 * <p>Only unfinished records are kept, in a linked list in offset order, so memory does not grow with the work done behind
 * a slow one. What the last owner finished is skipped record by record as it is fetched, so the commit never passes a
 * record that has not been checked against it. Not thread-safe.
 */
public final class UnfinishedOffsets {

    /** The size of the list of offsets that, with its header, fits a broker's default limit of 4,096 characters. */
    public static final int MAX_BITS = 23_000;

    private static final long UNKNOWN = -1;
    private static final int NO_EPOCH = -1;

    /** A later timestamp cannot be encoded. Records that have one are never taken for finished. */
    private static final long LATEST_TIMESTAMP = Long.MAX_VALUE / 2;

    private final TopicPartition partition;

    private @Nullable Entry first;
    private @Nullable Entry last;
    private int size;
    private int bits;
    private long seen;

    /** The offset after the last record seen, and that record's epoch. */
    private long next = UNKNOWN;

    private int lastEpoch = NO_EPOCH;

    // What has finished here.
    private long finishedEnd;
    private long newestTimestamp = -1;
    private int newestEpoch = NO_EPOCH;

    /** What the last owner finished, until the fetch has passed it. */
    private @Nullable CommitMetadata finishedByLastOwner;

    private @Nullable OffsetAndMetadata applicationsCommit;
    private boolean changed;

    /** Commits below this offset carry metadata even if it lists nothing, to say that records ran out of order. */
    private long markedUntil;

    private boolean markerUnconfirmed;

    /** The range in which unfinished records were forgotten. Nothing in or beyond it is listed as finished. */
    private long forgottenFrom = Long.MAX_VALUE;

    private long forgottenTo;

    // Counts of finished records: all, those in the last commit, and those in the last confirmed one.
    private long finished;
    private long sent;
    private long confirmed;

    /** One unfinished record. */
    public static final class Entry {
        private final long offset;
        private final long timestamp;
        private final int epoch;
        private final long number;
        private @Nullable Entry before;
        private @Nullable Entry after;

        private Entry(ConsumerRecord<?, ?> record, long number) {
            this.offset = record.offset();
            this.timestamp = Math.min(record.timestamp(), LATEST_TIMESTAMP);
            this.epoch = epochOf(record);
            this.number = number;
        }
    }

    public UnfinishedOffsets(TopicPartition partition) {
        this.partition = partition;
    }

    public TopicPartition partition() {
        return partition;
    }

    /** Has every commit below this offset say that records may have run out of order. */
    public void markUntil(long offset) {
        markedUntil = Math.max(markedUntil, offset);
        markerUnconfirmed = finishedByLastOwner == null;
    }

    /** Whether the group has yet to hear that records may run out of order. Until then they must not. */
    public boolean isMarkerUnconfirmed() {
        return markerUnconfirmed;
    }

    /** Starts from the group's commit. Call it before the first record. */
    public void inherit(OffsetAndMetadata committed) {
        next = committed.offset();
        lastEpoch = committed.leaderEpoch().orElse(NO_EPOCH);
        finishedByLastOwner = CommitMetadata.decode(partition, committed);
    }

    /** Starts from that commit after all, which a seek had set aside and may have replaced in the group. */
    public void restore(OffsetAndMetadata committed) {
        inherit(committed);
        changed = true;
    }

    /** Whether this offset, fetched next, shows that the client has reset its position to an earlier one. */
    public boolean isBehind(long offset) {
        return offset < next;
    }

    /** Passes over the next record and returns true, if the last owner finished it. */
    public boolean skipIfFinishedEarlier(ConsumerRecord<?, ?> record) {
        CommitMetadata known = finishedByLastOwner;
        if (known == null) {
            return false;
        }
        boolean listed = Arrays.binarySearch(known.unfinished, record.offset()) >= 0;
        if (record.offset() >= known.end) {
            finishedByLastOwner = null;
        } else if (epochOf(record) > known.newestEpoch || (!listed && record.timestamp() > known.newestTimestamp)) {
            // The log was truncated or made anew, and this offset now belongs to another record.
            finishedByLastOwner = null;
            changed = true;
        } else if (!listed) {
            finish(add(record));
            finished--;
            return true;
        }
        return false;
    }

    /** Whether the metadata can still list every unfinished record once this one is added. */
    public boolean hasRoomFor(long offset, int maxBits) {
        return last == null || bits + CommitMetadata.bitsFor(offset - last.offset) <= maxBits;
    }

    /** Takes the records in offset order. */
    public Entry add(ConsumerRecord<?, ?> record) {
        Entry entry = new Entry(record, seen++);
        if (last == null) {
            first = entry;
        } else {
            bits += CommitMetadata.bitsFor(entry.offset - last.offset);
            last.after = entry;
            entry.before = last;
        }
        last = entry;
        size++;
        // If the group has no offset, or one that has expired, a restart would begin where auto.offset.reset says by
        // then.
        changed |= first == entry && (next != entry.offset || markerUnconfirmed);
        next = entry.offset + 1;
        lastEpoch = entry.epoch;
        return entry;
    }

    public void finish(Entry entry) {
        unlink(entry);
        finished++;
        finishedEnd = Math.max(finishedEnd, entry.offset + 1);
        newestTimestamp = Math.max(newestTimestamp, entry.timestamp);
        newestEpoch = Math.max(newestEpoch, entry.epoch);
        changed = true;
    }

    /** Stops listing an unfinished record. The caller keeps an earlier one unfinished for as long as this one is. */
    public void forget(Entry entry) {
        unlink(entry);
        forgottenFrom = Math.min(forgottenFrom, entry.offset);
        forgottenTo = Math.max(forgottenTo, entry.offset);
    }

    private void unlink(Entry entry) {
        Entry before = entry.before;
        Entry after = entry.after;
        if (before == null) {
            first = after;
        } else {
            before.after = after;
            bits -= CommitMetadata.bitsFor(entry.offset - before.offset);
        }
        if (after == null) {
            last = before;
        } else {
            after.before = before;
            bits -= CommitMetadata.bitsFor(after.offset - entry.offset);
        }
        if (before != null && after != null) {
            bits += CommitMetadata.bitsFor(after.offset - before.offset);
        }
        entry.before = null;
        entry.after = null;
        size--;
    }

    /**
     * Forgets all from this offset on, finished or not, since it will be fetched again. The entries there must not be
     * finished afterwards. A negative offset stands for the beginning, wherever that is.
     */
    public void sought(long offset) {
        while (last != null && last.offset >= offset) {
            unlink(last);
        }
        if (offset < next) {
            next = Math.max(UNKNOWN, offset);
            lastEpoch = NO_EPOCH;
            seen = last != null ? last.number + 1 : 0;
        }
        finishedEnd = Math.min(finishedEnd, offset);
        changed |= finishedByLastOwner != null || next == offset;
        finishedByLastOwner = null;
    }

    /** Moves past offsets that hold no record for the listener, such as a transaction's marker. */
    public void advanceTo(long position) {
        if (first == null && finishedByLastOwner == null && next != UNKNOWN && position > next) {
            next = position;
            changed = true;
        }
    }

    /** The application's own metadata is kept whenever exactly its offset is committed, with nothing to add. */
    public void offer(OffsetAndMetadata commit) {
        if (applicationsCommit == null
                || applicationsCommit.offset() <= commit.offset()
                || applicationsCommit.offset() > next) {
            applicationsCommit = commit;
        }
    }

    public int size() {
        return size;
    }

    /** Returns -1 if every record has finished. */
    public long firstUnfinished() {
        return first != null ? first.offset : UNKNOWN;
    }

    /** Returns -1 if every record has finished. */
    public long firstUnfinishedTimestamp() {
        return first != null ? first.timestamp : UNKNOWN;
    }

    /** Where a restart would begin, or -1 if that is unknown. */
    public long resumeOffset() {
        return first != null ? first.offset : next;
    }

    /** How many records have finished beyond the first that has not. */
    public long finishedAhead() {
        return first != null ? seen - first.number - size : 0;
    }

    /** Whether there may be something new to commit since {@link #toCommit} was last called. */
    public boolean hasChanged() {
        return changed;
    }

    public void commitFailed() {
        changed = true;
    }

    /** The group has what {@link #toCommit} last returned. */
    public void commitConfirmed() {
        confirmed = sent;
        markerUnconfirmed = false;
    }

    /** How many records have finished since the last confirmed commit. */
    public long finishedUnconfirmed() {
        return finished - confirmed;
    }

    /** Returns null while the position is unknown. Finished records that do not fit the metadata are left out. */
    public @Nullable OffsetAndMetadata toCommit(int maxBits) {
        changed = false;
        long offset = resumeOffset();
        if (offset == UNKNOWN) {
            return null;
        }
        int epoch = first != null ? first.epoch : lastEpoch;
        sent = finished;
        forgottenFrom = offset > forgottenTo ? Long.MAX_VALUE : forgottenFrom;
        CommitMetadata beyond = beyond(offset, maxBits);
        if (beyond == null && offset < markedUntil && maxBits > 0) {
            beyond = CommitMetadata.listingNothing(offset);
        }
        String own = applicationsCommit != null && applicationsCommit.offset() == offset
                ? applicationsCommit.metadata()
                : "";
        return new OffsetAndMetadata(
                offset,
                epoch == NO_EPOCH ? Optional.empty() : Optional.of(epoch),
                beyond != null ? beyond.encode(partition, offset) : own);
    }

    private @Nullable CommitMetadata beyond(long committed, int maxBits) {
        CommitMetadata known = finishedByLastOwner;
        long end = Math.min(forgottenFrom, known != null ? Math.max(known.end, finishedEnd) : finishedEnd);
        LongStream.Builder listed = LongStream.builder();
        // Each takes two bits or more, so that many are more than fit.
        int left = maxBits / 2 + 2;
        for (Entry entry = first; entry != null && entry.offset < end && left-- > 0; entry = entry.after) {
            listed.add(entry.offset);
        }
        if (known != null) {
            Arrays.stream(known.unfinished)
                    .filter(offset -> offset >= next && offset < forgottenFrom)
                    .forEach(listed);
        }
        long[] unfinished = listed.build().toArray();
        int count = Math.min(1, unfinished.length);
        for (int used = 0; count < unfinished.length; count++) {
            used += CommitMetadata.bitsFor(unfinished[count] - unfinished[count - 1]);
            if (used > maxBits) {
                end = unfinished[count];
                break;
            }
        }
        if (end <= committed + count || maxBits == 0) {
            return null;
        }
        return new CommitMetadata(
                end,
                Arrays.copyOf(unfinished, count),
                known != null ? Math.max(known.newestTimestamp, newestTimestamp) : newestTimestamp,
                known != null ? Math.max(known.newestEpoch, newestEpoch) : newestEpoch);
    }

    private static int epochOf(ConsumerRecord<?, ?> record) {
        Optional<Integer> epoch = record.leaderEpoch();
        return epoch.isPresent() ? epoch.get() : NO_EPOCH;
    }
}
