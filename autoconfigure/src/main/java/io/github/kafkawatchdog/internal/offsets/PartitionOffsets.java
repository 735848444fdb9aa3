package io.github.kafkawatchdog.internal.offsets;

import java.util.Optional;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * One partition's offsets, and the rules that follow from them. Guarded by its {@link OffsetTracker}.
 *
 * <p>An offset here is the first one after what it describes, as in a commit. In the ordinary course of things:
 *
 * <pre>
 * start &lt;= confirmed &lt;= sent &lt;= delivered &lt;= next &lt;= commitLimit &lt;= fetchedTo
 * </pre>
 *
 * <p>Every commit passes {@link #allow} or {@link #allowOwn}, which have three rules:
 *
 * <ol>
 *   <li>It does not cover a record that was fetched and has not been delivered, or has been handed back.
 *   <li>It is not sent for work on a partition that was lost since.
 *   <li>It does not go back behind a later commit that the group refused.
 * </ol>
 */
final class PartitionOffsets {

    static final long NONE = -1;

    private boolean owned = true;

    /** Set from a rebalance that keep-alive answered until the application hears that the partition is back. */
    private boolean taken;

    /** The first record fetched since the partition was assigned. */
    private long start = NONE;

    private long fetchedTo = NONE;
    private long delivered = NONE;
    private long sent = NONE;
    private long confirmed = NONE;

    /** The application's position: the first record that it has not been given. */
    private long next = NONE;

    private Optional<Integer> leaderEpoch = Optional.empty();

    /** The client's own position, as far as fetches and seeks show it. */
    private long clientAt = NONE;

    /** The furthest that the application has been given records, or has sought. */
    private long commitLimit = NONE;

    /** Where the application stood before it was given records, or sought, since poll number {@link #unfinishedSince}. */
    private long unfinishedFrom = NONE;

    private long unfinishedSince = NONE;

    /** Where the client stood, if it skipped ahead to records of which none has been delivered yet. */
    private long gapFrom = NONE;

    /** Whether a seek has gone back below the last commit sent, which must then not be retried if it is refused. */
    private boolean soughtBelowSent;

    private boolean soughtBeforeFetch;
    private StartOffset startOffset = StartOffset.UNKNOWN;

    private @Nullable Correction correction;
    private @Nullable OffsetAndMetadata refused;
    private @Nullable UncommittedWork uncommittedWork;

    /** A commit of {@link #uncommittedWork} that waits for the partition to come back. */
    private @Nullable OffsetAndMetadata late;

    /** What workers finished beyond the group's offset, until a commit has passed it. */
    @Nullable
    FinishedRecords finished;

    /** The entry of a partition that {@link #isSettled} at this offset. It answers as that entry would have. */
    static PartitionOffsets settledAt(long offset) {
        PartitionOffsets entry = new PartitionOffsets();
        entry.start = entry.confirmed = entry.sent = entry.delivered = offset;
        entry.next = entry.clientAt = entry.commitLimit = entry.fetchedTo = offset;
        entry.startOffset = StartOffset.PRESENT;
        return entry;
    }

    /** Whether all that was fetched is committed, and nothing else is left to remember. Ask between two batches. */
    boolean isSettled() {
        boolean committed = start != NONE && confirmed == fetchedTo && sent == fetchedTo && delivered == fetchedTo;
        boolean atTheEnd = next == fetchedTo && clientAt == fetchedTo && commitLimit == fetchedTo && gapFrom == NONE;
        boolean nothingOpen = correction == null && refused == null && uncommittedWork == null && late == null;
        boolean ordinary = owned && !taken && !soughtBelowSent && startOffset == StartOffset.PRESENT;
        return committed && atTheEnd && nothingOpen && ordinary && finished == null;
    }

    void fetched(long from, long to, Optional<Integer> epoch) {
        if (start == NONE) {
            owned = true;
            start = from;
            fetchedTo = NONE;
            commitLimit = NONE;
            late = null;
        }
        if (next == clientAt) {
            gapFrom = from > next ? next : NONE;
            next = from;
            leaderEpoch = epoch;
            commitLimit = Math.max(commitLimit, from);
        }
        clientAt = to;
        fetchedTo = Math.max(fetchedTo, to);
    }

    void delivered(long to, long following, Optional<Integer> epoch, long poll) {
        beginWork(poll);
        gapFrom = NONE;
        delivered = to;
        next = following;
        leaderEpoch = epoch;
        commitLimit = Math.max(commitLimit, following);
        uncommittedWork = null;
    }

    /** Records under a commit that has been sent would be skipped after a restart, so they must be handled now. */
    boolean mayTakeBack(long from) {
        return sent <= from;
    }

    void takeBack(long from) {
        delivered = from;
        next = from;
        commitLimit = from;
    }

    /** Takes {@link #NONE} for a seek to the beginning, and {@link Long#MAX_VALUE} for one to the end. */
    void sought(long offset, long poll) {
        beginWork(poll);
        gapFrom = NONE;
        soughtBeforeFetch |= start == NONE;
        soughtBelowSent |= offset < sent;
        boolean toAnEnd = offset == NONE || offset == Long.MAX_VALUE;
        boolean retry = finished != null && start != NONE && offset < fetchedTo && finished.isRetry(offset);
        finished = retry ? finished : null;
        // The client cannot look up the ends of a partition that was taken.
        next = !toAnEnd ? offset : taken ? next : NONE;
        clientAt = next;
        commitLimit = Math.max(commitLimit, Math.min(offset, fetchedTo));
        // An error handler commits up to the failed record and seeks to it, which leaves that commit standing.
        refused = refused != null && refused.offset() <= offset ? refused : null;
        late = taken && late != null && late.offset() <= offset ? late : null;
        uncommittedWork = taken ? uncommittedWork : null;
    }

    private void beginWork(long poll) {
        if (unfinishedSince != poll) {
            unfinishedSince = poll;
            unfinishedFrom = next;
        }
    }

    void clientMoved(long offset) {
        clientAt = offset;
    }

    /** The client has been asked for a position that no fetch or seek has shown. */
    void clientIsAt(long offset) {
        next = next == NONE ? offset : next;
    }

    /** Returns the application's position if the client's differs from it, or is another ownership's. */
    @Nullable
    OffsetAndMetadata position() {
        return next != NONE && (taken || next != clientAt) ? new OffsetAndMetadata(next, leaderEpoch, "") : null;
    }

    /** Returns the first record that may still be in work, if the client's position has passed it. */
    long firstUnfinished(long poll) {
        boolean working = unfinishedSince == poll && unfinishedFrom != NONE;
        return !owned || taken ? NONE : working ? unfinishedFrom : next != clientAt ? next : NONE;
    }

    /**
     * Returns what to send for this request, or null to leave the partition out.
     *
     * @param isPosition whether the offset was read from the consumer's position, and not from records
     */
    @Nullable
    OffsetAndMetadata allow(OffsetAndMetadata asked, boolean isPosition) {
        // A new partition's first position comes from the group, and not from work done before it was lost.
        boolean firstPosition = isPosition && delivered == NONE;
        OffsetAndMetadata offset = firstPosition ? asked : withoutUndelivered(asked);
        if (offset == null) {
            return null;
        }
        if (taken || (!firstPosition && uncommittedWork != null && uncommittedWork.bars(offset.offset()))) {
            late = offset;
            return null;
        }
        return send(offset);
    }

    /** Like {@link #allow}, for a commit that the watchdog has checked against the group's offset. It never waits. */
    @Nullable
    OffsetAndMetadata allowOwn(OffsetAndMetadata asked) {
        return isTakenUnannounced() || (start != NONE && asked.offset() > commitLimit) ? null : send(asked);
    }

    private OffsetAndMetadata send(OffsetAndMetadata allowed) {
        OffsetAndMetadata offset = finished != null ? finished.addTo(allowed) : allowed;

        // A container retries its own refused commits, and knows nothing of its error handler's later ones.
        if (refused != null && offset.offset() < refused.offset() && refused.offset() <= delivered) {
            offset = refused;
        } else {
            refused = null;
        }
        sent = offset.offset();
        soughtBelowSent = false;
        return offset;
    }

    /** For a commit of the group's own offset, which must not overtake one that is unanswered or has failed. */
    @Nullable
    OffsetAndMetadata sendIfAllConfirmed(OffsetAndMetadata committed) {
        return !taken && sent == confirmed ? send(committed) : null;
    }

    private @Nullable OffsetAndMetadata withoutUndelivered(OffsetAndMetadata asked) {
        if (correction != null && correction.isOf(asked)) {
            // The records may be out again by now, but this request was made before they were handled.
            return correction.allowed();
        }
        // An offset past all that was fetched does not come from a batch: the application means to skip.
        if (asked.offset() <= commitLimit || asked.offset() > fetchedTo) {
            return asked;
        }
        correction = new Correction(asked, start != NONE ? new OffsetAndMetadata(commitLimit, asked.metadata()) : null);
        return correction.allowed();
    }

    /** Returns the application's position, as a commit without arguments covers it, or {@link #NONE}. */
    long next() {
        return next;
    }

    void confirmed(OffsetAndMetadata offset) {
        confirmed = offset.offset();
        finished = finished != null && finished.committed(confirmed) ? finished : null;
        startOffset = StartOffset.PRESENT;
    }

    void refused(OffsetAndMetadata offset) {
        // The answer to an asynchronous commit can come after a later commit was sent.
        if (sent == NONE || sent == offset.offset()) {
            refused = owned && !soughtBelowSent ? offset : null;
        }
    }

    void dropRefused() {
        refused = null;
    }

    @Nullable
    OffsetAndMetadata pending() {
        if (taken) {
            return null;
        }
        if (refused == null || (refused.offset() == confirmed && gapFrom == confirmed)) {
            // Retention may have passed the group's offset. A restart would then reset again, past the held records.
            OffsetAndMetadata offset = gapFrom != NONE && gapFrom == confirmed ? new OffsetAndMetadata(next) : null;
            return offset != null && finished != null ? finished.addTo(offset) : offset;
        }
        return refused.offset() != confirmed ? refused : null;
    }

    long uncommitted() {
        return delivered == NONE ? 0 : Math.max(0, delivered - knownCommitted());
    }

    private long knownCommitted() {
        return confirmed != NONE ? confirmed : start;
    }

    void taken() {
        taken = true;
    }

    boolean isTakenUnannounced() {
        return taken && owned;
    }

    void dropLate() {
        late = null;
    }

    /** The application has heard that the partition is no longer its own. */
    void endOwnership() {
        if (uncommitted() > 0) {
            uncommittedWork = new UncommittedWork(knownCommitted(), delivered, false);
            late = late != null ? late : refused;
        }
        correction = correction != null ? new Correction(correction.asked(), null) : null;
        owned = false;
        start = delivered = sent = confirmed = next = clientAt = unfinishedFrom = gapFrom = NONE;
        soughtBeforeFetch = false;
        startOffset = StartOffset.UNKNOWN;
        refused = null;
        finished = null;
    }

    /** Whether anything of an ownership that has ended bears on a later commit. */
    boolean bearsOnLaterCommits() {
        return taken || uncommittedWork != null || correction != null || commitLimit < fetchedTo;
    }

    void memberLost() {
        uncommittedWork = uncommittedWork != null ? uncommittedWork.asLost() : null;
    }

    void assigned() {
        owned = true;
        taken = false;
    }

    boolean hasLate() {
        return late != null && uncommittedWork != null;
    }

    /** Hands the late commit over, once, when the partition is back. */
    OffsetTracker.@Nullable Late takeLate() {
        if (late == null || uncommittedWork == null || !owned || taken || start != NONE) {
            return null;
        }
        OffsetTracker.Late commit = new OffsetTracker.Late(uncommittedWork, late);
        late = null;
        return commit;
    }

    /** Returns where the partition's fetches began, unless the group is known to have an offset for it. */
    OffsetTracker.@Nullable Start startWithoutOffset() {
        return start != NONE && startOffset != StartOffset.PRESENT
                ? new OffsetTracker.Start(start, soughtBeforeFetch, startOffset == StartOffset.MISSING)
                : null;
    }

    void startOffset(StartOffset known) {
        startOffset = known;
    }
}
