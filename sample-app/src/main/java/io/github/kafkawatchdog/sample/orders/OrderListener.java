package io.github.kafkawatchdog.sample.orders;

import org.springframework.kafka.annotation.KafkaListener;

/** Makes the slow call for each order. The strategies observed, protected and workers all run this code. */
public record OrderListener(Subscription subscription, Downstream downstream) {

    @KafkaListener(
            id = "#{__listener.subscription.listener}",
            idIsGroup = false,
            groupId = "#{__listener.subscription.group}",
            topics = "#{__listener.subscription.topic}",
            autoStartup = "false")
    public void onOrder(Order order) throws InterruptedException {
        downstream.charge(order);
    }
}
