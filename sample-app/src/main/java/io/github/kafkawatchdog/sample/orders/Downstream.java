package io.github.kafkawatchdog.sample.orders;

/** The payment service. Kafka can deliver an order twice, so a real one would use the id to ignore a repeat. */
@FunctionalInterface
public interface Downstream {

    void charge(Order order) throws InterruptedException;
}
