package io.github.kafkawatchdog.scenario.slowdown;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Topic;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;

/** Quick records, so that slices grow to full polls, and then slow ones. */
abstract class Slowdown {

    static final int QUICK = 1500;

    @AutoClose
    final Scenario scenario = new Scenario();

    final Topic topic = scenario.topic();
    final Ledger ledger = scenario.ledger();

    void warmUpAndSend(Service service, int slow) {
        warmUp(service);
        service.inOneFetch(() -> topic.send(slow));
    }

    /** The quick records come in full polls, since a few records and their commit would make the next slice small. */
    void warmUp(Service service) {
        service.inOneFetch(() -> topic.send(QUICK));
        scenario.awaitHandled(QUICK);
    }

    ServiceBuilder service() {
        return scenario.service().property("spring.kafka.listener.poll-timeout", "200ms");
    }

    static boolean isSlow(ConsumerRecord<String, String> record) {
        return Topic.number(record) >= QUICK;
    }

    void work(List<ConsumerRecord<String, String>> records, long slowCost) {
        records.forEach(record -> scenario.handle(record, isSlow(record) ? slowCost : 0));
    }

    static ConsumerReport report(Service service) {
        return service.bean(KafkaWatchdog.class).consumers().get(0);
    }
}
