package io.github.kafkawatchdog.internal.offsets;

/** What is known of the group having an offset at or before the first record fetched of a partition. */
enum StartOffset {
    UNKNOWN,
    MISSING,
    PRESENT
}
