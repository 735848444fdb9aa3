package io.github.kafkawatchdog.report;

/**
 * Names one consumer.
 *
 * @param listener the listener's id, or the name given to a hand-written loop
 * @param group the consumer group, or {@code none}
 * @param client Kafka's {@code client.id}, as the broker logs it
 */
public record ConsumerId(String listener, String group, String client) {

    @Override
    public String toString() {
        return "listener=" + listener + " group=" + group + " client=" + client;
    }
}
