package io.github.kafkawatchdog.internal.container.workers;

import org.jspecify.annotations.Nullable;
import org.springframework.kafka.support.converter.ConversionException;

/** Fails a record that an operator has given up. Spring's error handlers do not retry an exception of this superclass. */
final class RecordGivenUpException extends ConversionException {

    private static final long serialVersionUID = 1L;

    RecordGivenUpException(@Nullable Throwable cause) {
        super("An operator gave this record up, through the kafkawatchdog endpoint", cause);
    }
}
