package io.github.kafkawatchdog.scenario.keepalive;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.common.TopicPartition;

/** What the keep-alive scenarios ask of their services. */
final class Services {

    private Services() {}

    static ServiceBuilder keptAlive(Scenario scenario) {
        return scenario.service().watchdog("keep-alive", "40s");
    }

    static ServiceBuilder inTransactions(ServiceBuilder service) {
        return service.property("spring.kafka.producer.transaction-id-prefix", UUID.randomUUID() + "-");
    }

    static ServiceBuilder withAutoCommit(ServiceBuilder service) {
        return service.consumer("enable.auto.commit", true).consumer("auto.commit.interval.ms", 100);
    }

    static ConsumerReport report(Service service) {
        Wait.until(
                "a consumer",
                () -> !service.bean(KafkaWatchdog.class).consumers().isEmpty());
        return service.bean(KafkaWatchdog.class).consumers().get(0);
    }

    static void awaitKeptAlive(Service service) {
        Wait.until("keep-alive to start", () -> report(service).gap().keptAlive());
    }

    static void awaitOwnership(Service service, TopicPartition... partitions) {
        Wait.until(
                service.name() + " to own " + List.of(partitions),
                () -> report(service).group().assignment().equals(List.of(partitions)));
    }
}
