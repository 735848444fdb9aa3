package io.github.kafkawatchdog.internal.client;

import io.github.kafkawatchdog.internal.settings.Rate;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/** What an operator may change in one consumer's running workers. Any thread may call these. */
public interface WorkersControl {

    /** Fixes the number of calls at once. Calls in flight finish. */
    void setWorkers(int number);

    void setAutoWorkers();

    /** Takes the rate of the whole group, or null for no limit. */
    void setRate(@Nullable Rate rate);

    /**
     * Hands a failing record to the error handler's recoverer.
     *
     * @return false unless that record is failing on this consumer
     * @throws IllegalArgumentException with the reason, if its error handler has no recoverer to take it
     */
    boolean giveUp(TopicPartition partition, long offset);
}
