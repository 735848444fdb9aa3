package io.github.kafkawatchdog.internal.offsets;

import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * Work that was finished but not committed when the member lost its partition. It may be committed once the member owns
 * that partition again, if the group's offset still lies within it.
 *
 * @param from the group's offset, as this member last knew it
 * @param offset what the application asked to commit
 */
record LateCommit(long from, OffsetAndMetadata offset) {

    /** Further on, another member has passed this work. Further back, someone has reset the offset for a replay. */
    boolean continues(@Nullable OffsetAndMetadata committed) {
        return committed == null || (from <= committed.offset() && committed.offset() < offset.offset());
    }
}
