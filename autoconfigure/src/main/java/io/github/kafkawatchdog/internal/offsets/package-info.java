/**
 * Internal. Decides what may be committed, and commits it.
 *
 * <p>{@code OffsetTracker} knows each partition's offsets and calls nothing; its rules are in {@code PartitionOffsets}.
 * The two committers are the only classes that commit on a client, and each of their commits passes the tracker.
 */
@NullMarked
package io.github.kafkawatchdog.internal.offsets;

import org.jspecify.annotations.NullMarked;
