package io.github.kafkawatchdog.report;

/**
 * The record that a listener is working on, or the first of its batch.
 *
 * @param topic the record's topic
 * @param partition the record's partition
 * @param offset the record's offset
 * @param records how many records the call has
 */
public record InHand(String topic, int partition, long offset, int records) {

    @Override
    public String toString() {
        return topic + "-" + partition + "@" + offset + (records > 1 ? " and " + (records - 1) + " more" : "");
    }
}
