package io.github.kafkawatchdog.internal.offsets;

import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Work that was delivered and not committed when its partition was given up. Its commit may land once the member owns
 * that partition again, if the group's offset still lies within it.
 *
 * @param from the group's offset, as this member last knew it
 * @param lost whether the member has lost its membership since, so that others may have worked on the partition
 */
record UncommittedWork(long from, long to, boolean lost) {

    UncommittedWork asLost() {
        return new UncommittedWork(from, to, true);
    }

    /** Whether a commit of this offset could move another member's offset back. */
    boolean bars(long offset) {
        return lost && offset <= to;
    }

    /** Further on, another member has passed this work. Further back, someone has reset the offset for a replay. */
    boolean continues(@Nullable OffsetAndMetadata committed, long finishedTo) {
        return committed == null || (from <= committed.offset() && committed.offset() < finishedTo);
    }
}
