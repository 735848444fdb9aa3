package io.github.kafkawatchdog;

import io.github.kafkawatchdog.internal.dispatch.SafeBreak;

/**
 * The safe way to stop part-way through a batch.
 *
 * <pre>{@code
 * for (ConsumerRecord<String, Order> record : Budget.within(records)) {
 *     settle(record.value());
 * }
 * }</pre>
 *
 * <p>A plain {@code break} loses the rest of the batch, which is committed all the same.
 */
public final class Budget {

    private Budget() {}

    /**
     * Yields the records until the budget is spent, then hands the rest back, to be delivered next and not committed.
     * At least one record is always yielded. Where nothing can be handed back, as when the watchdog is off or
     * observing, every record is yielded, and the log says why, once. Iterate once, to the end, on the thread that
     * received the records.
     *
     * @param records a batch listener's {@code ConsumerRecords}, its {@code List} of records or of their deserialized
     *     values, or the result of a watched poll
     * @param <T> a record, or a record's value
     * @return the records to work on now
     */
    public static <T> Iterable<T> within(Iterable<T> records) {
        return () -> SafeBreak.over(records);
    }
}
