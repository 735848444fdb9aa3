package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.SampleProperties;
import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.orders.Order;
import io.github.kafkawatchdog.sample.staging.StagingTable;
import java.time.Clock;
import org.apache.kafka.clients.admin.Admin;
import org.jspecify.annotations.Nullable;
import org.springframework.context.event.ContextClosedEvent;
import org.springframework.context.event.EventListener;
import org.springframework.kafka.core.KafkaOperations;
import org.springframework.stereotype.Component;

/** Opens one deployment at a time, since they share the group and the table, and closes the last one at shutdown. */
@Component
public class Deployments {

    private final SampleProperties properties;
    private final Admin admin;
    private final KafkaOperations<String, Order> kafka;
    private final ListenerContainers containers;
    private final StagingTable table;
    private final Clock clock;
    private @Nullable Deployment current;

    Deployments(
            SampleProperties properties,
            Admin admin,
            KafkaOperations<String, Order> kafka,
            ListenerContainers containers,
            StagingTable table,
            Clock clock) {
        this.properties = properties;
        this.admin = admin;
        this.kafka = kafka;
        this.containers = containers;
        this.table = table;
        this.clock = clock;
    }

    public synchronized Deployment open(Strategy strategy) {
        if (current != null && !current.isClosed()) {
            throw new IllegalStateException("Another deployment is still open");
        }
        Deployment deployment = new Deployment(
                new OrderTopic(admin, kafka), kafka, containers, table, strategy, properties.latency(), clock);
        current = deployment;
        for (int i = 0; i < properties.instances(); i++) {
            deployment.add();
        }
        return deployment;
    }

    @EventListener(ContextClosedEvent.class)
    synchronized void close() throws InterruptedException {
        if (current != null) {
            current.close();
        }
    }
}
