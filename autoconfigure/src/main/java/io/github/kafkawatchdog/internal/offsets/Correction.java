package io.github.kafkawatchdog.internal.offsets;

import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * A request to commit that covered undelivered records. A container retries a refused commit with the very same object.
 *
 * @param allowed what was sent instead, or null if the partition must be left out
 */
record Correction(OffsetAndMetadata asked, @Nullable OffsetAndMetadata allowed) {

    @SuppressWarnings("ReferenceEquality")
    boolean isOf(OffsetAndMetadata request) {
        return asked == request;
    }
}
