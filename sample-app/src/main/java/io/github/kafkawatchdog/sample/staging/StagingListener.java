package io.github.kafkawatchdog.sample.staging;

import io.github.kafkawatchdog.sample.orders.Order;
import io.github.kafkawatchdog.sample.orders.Seat;
import org.springframework.kafka.annotation.KafkaListener;

/** Only writes the order down. Spring commits the offset afterwards, so a crash between the two means a redelivery. */
public record StagingListener(Seat seat, StagingTable table) {

    @KafkaListener(
            id = "#{__listener.seat.listener}",
            idIsGroup = false,
            groupId = "#{__listener.seat.group}",
            topics = "#{__listener.seat.topic}",
            autoStartup = "false")
    public void onOrder(Order order) {
        table.stage(order);
    }
}
