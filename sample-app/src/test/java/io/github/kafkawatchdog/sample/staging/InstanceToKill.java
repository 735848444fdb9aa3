package io.github.kafkawatchdog.sample.staging;

import io.github.kafkawatchdog.sample.SampleApplication;
import io.github.kafkawatchdog.sample.cluster.OrderTopic;
import io.github.kafkawatchdog.sample.deployment.ListenerContainers;
import io.github.kafkawatchdog.sample.deployment.Strategy;
import io.github.kafkawatchdog.sample.orders.Downstream;
import io.github.kafkawatchdog.sample.orders.Subscription;
import java.io.IOException;
import java.util.concurrent.Semaphore;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.listener.DefaultErrorHandler;

/** An instance in a process of its own. It prints each call that it makes, and after some they are never answered. */
final class InstanceToKill {

    static final String NAME = "killed";
    static final String CALL = "charging ";
    static final int ANSWERED_CALLS = 20;

    private InstanceToKill() {}

    public static void main(String[] args) throws IOException {
        ApplicationContext context = SpringApplication.run(SampleApplication.class, args);
        StagingTable table = context.getBean(StagingTable.class);
        String topic = context.getEnvironment().getRequiredProperty("topic");
        Subscription subscription = new Subscription(Strategy.STAGED.listener(), OrderTopic.GROUP, topic);
        Semaphore answers = new Semaphore(ANSWERED_CALLS);
        Downstream downstream = order -> {
            System.out.println(CALL + order.id());
            answers.acquire();
        };

        new StagingWorkers(NAME, table, downstream).start();
        context.getBean(ListenerContainers.class)
                .create(
                        new StagingListener(subscription, table),
                        subscription.listener(),
                        NAME,
                        new DefaultErrorHandler())
                .start();

        // The pipe closes if the test's JVM dies first.
        System.in.read();
        Runtime.getRuntime().halt(1);
    }
}
