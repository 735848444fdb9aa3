package io.github.kafkawatchdog.bench.rig;

import java.util.function.IntUnaryOperator;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * The records of a topic, by their number. A value starts with how many milliseconds it costs.
 *
 * @param key decides the partition too
 * @param millis negative for a call that takes that long and fails twice before it succeeds
 */
public record Load(int partitions, int records, int bytes, IntUnaryOperator key, IntUnaryOperator millis) {

    public static final int RECORD_BYTES = 1800;
    private static final int DIGITS = 4;

    /** Records with distinct keys that cost nothing. */
    public static Load of(int partitions, int records) {
        return new Load(partitions, records, RECORD_BYTES, i -> i, i -> 0);
    }

    public Load costing(int each) {
        return costing(i -> each);
    }

    public Load costing(IntUnaryOperator costs) {
        return new Load(partitions, records, bytes, key, costs);
    }

    public Load keyed(IntUnaryOperator keys) {
        return new Load(partitions, records, bytes, keys, millis);
    }

    public Load sized(int each) {
        return new Load(partitions, records, each, key, millis);
    }

    public Load times(int factor) {
        return new Load(partitions, records * factor, bytes, key, millis);
    }

    public ProducerRecord<String, String> record(String topic, int number) {
        int id = key.applyAsInt(number);
        String cost = Integer.toString(millis.applyAsInt(number));
        int sign = cost.startsWith("-") ? 1 : 0;
        String padded = cost.substring(0, sign) + "0".repeat(DIGITS - cost.length()) + cost.substring(sign);
        return new ProducerRecord<>(topic, id % partitions, "key-" + id, padded + "x".repeat(bytes - DIGITS));
    }

    public static int millis(ConsumerRecord<String, String> record) {
        return Integer.parseInt(record.value(), 0, DIGITS, 10);
    }
}
