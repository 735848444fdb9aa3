package io.github.kafkawatchdog.sample.orders;

import org.springframework.kafka.annotation.KafkaListener;

/** The listener of the incident. Observed or protected, it is the same code. */
public record OrderListener(Seat seat, Downstream downstream) {

    @KafkaListener(
            id = "#{__listener.seat.listener}",
            idIsGroup = false,
            groupId = "#{__listener.seat.group}",
            topics = "#{__listener.seat.topic}",
            autoStartup = "false")
    public void onOrder(Order order) throws InterruptedException {
        downstream.charge(order);
    }
}
