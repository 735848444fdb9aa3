package io.github.kafkawatchdog.internal.settings;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What matters about the code that polls a consumer.
 *
 * @param container whether a listener container polls it, rather than a hand-written loop
 * @param batchListener whether one call gets many records
 * @param whyNoCut why its batches cannot be ended early, or null if they can
 * @param onePartitionASlice whether it works through partitions one by one without polling
 * @param whyNoHandBack why records handed back in the middle of a call might be committed all the same, or null
 * @param transactionTimeout the producer's timeout, if offsets are committed in Kafka transactions
 */
public record Traits(
        boolean container,
        boolean batchListener,
        @Nullable String whyNoCut,
        boolean onePartitionASlice,
        @Nullable String whyNoHandBack,
        @Nullable Duration transactionTimeout) {

    public static final Traits LOOP =
            new Traits(false, false, "a hand-written loop may never touch the iterator", false, null, null);
}
