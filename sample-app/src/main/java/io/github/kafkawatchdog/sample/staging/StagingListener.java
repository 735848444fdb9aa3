package io.github.kafkawatchdog.sample.staging;

import io.github.kafkawatchdog.sample.orders.Order;
import io.github.kafkawatchdog.sample.orders.Subscription;
import org.springframework.kafka.annotation.KafkaListener;

/** Only inserts the order. Spring commits the offset afterwards, so a crash between the two means a redelivery. */
public record StagingListener(Subscription subscription, StagingTable table) {

    @KafkaListener(
            id = "#{__listener.subscription.listener}",
            idIsGroup = false,
            groupId = "#{__listener.subscription.group}",
            topics = "#{__listener.subscription.topic}",
            autoStartup = "false")
    public void onOrder(Order order) {
        table.stage(order);
    }
}
