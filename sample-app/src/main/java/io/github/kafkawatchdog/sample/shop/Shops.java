package io.github.kafkawatchdog.sample.shop;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.orders.Order;
import io.github.kafkawatchdog.sample.staging.StagingTable;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.stereotype.Component;

/** Opens one shop at a time, since they share the group and the table, and closes the last one on the way out. */
@Component
public class Shops {

    private final SampleProperties properties;
    private final Admin admin;
    private final KafkaOperations<String, Order> kafka;
    private final Containers containers;
    private final StagingTable table;
    private @Nullable Shop current;

    Shops(
            SampleProperties properties,
            Admin admin,
            KafkaOperations<String, Order> kafka,
            Containers containers,
            StagingTable table) {
        this.properties = properties;
        this.admin = admin;
        this.kafka = kafka;
        this.containers = containers;
        this.table = table;
    }

    public synchronized Shop open(Strategy strategy) {
        if (current != null && !current.isClosed()) {
            throw new IllegalStateException("Another shop is still open");
        }
        Shop shop = new Shop(new OrderTopic(admin, kafka), containers, table, strategy, properties.latency());
        current = shop;
        for (int i = 0; i < properties.instances(); i++) {
            shop.add();
        }
        return shop;
    }

    @EventListener(ContextClosedEvent.class)
    synchronized void close() throws InterruptedException {
        if (current != null) {
            current.close();
        }
    }
}
