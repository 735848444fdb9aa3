package io.github.kafkawatchdog;

import io.github.kafkawatchdog.internal.dispatch.SafeBreak;
import org.apache.kafka.clients.consumer.ConsumerRecord;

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
     * @param records a batch listener's {@code List} or {@code ConsumerRecords}, or the result of a watched poll
     * @param <K> the key type
     * @param <V> the value type
     * @return the records to work on now
     */
    public static <K, V> Iterable<ConsumerRecord<K, V>> within(Iterable<ConsumerRecord<K, V>> records) {
        return () -> SafeBreak.over(records);
    }

    /**
     * Like {@link #within(Iterable)}, for a listener that takes its records' values, as in {@code List<Order>}. They
     * must be the very objects that the deserializer made.
     *
     * @param values a batch listener's list
     * @param <T> the value type
     * @param <L> the list's type. Its bound only gives this method an erasure of its own.
     * @return the values to work on now
     */
    @SuppressWarnings("ExtendsObject")
    public static <T, L extends Object & Iterable<T>> Iterable<T> within(L values) {
        return () -> SafeBreak.over(values);
    }
}
