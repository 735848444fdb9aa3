package io.github.kafkawatchdog.sample.orders;

/** The payment service. As with any consumer of Kafka, a charge can be repeated: the order's id tells it so. */
@FunctionalInterface
public interface Downstream {

    void charge(Order order) throws InterruptedException;
}
