package io.github.kafkawatchdog.scenario.groups;

import io.github.kafkawatchdog.testkit.Findings;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.Wait;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** Slow work on each record. Once a test has seen what it came for, the rest of the backlog costs nothing. */
final class Work implements java.util.function.Consumer<ConsumerRecord<String, String>> {

    private final Scenario scenario;
    private volatile long millis;

    Work(Scenario scenario, long millis) {
        this.scenario = scenario;
        this.millis = millis;
    }

    static void awaitShareOf(Service service, int records) {
        Wait.until(service.name() + " to work", () -> service.handlings().size() >= records);
    }

    @Override
    public void accept(ConsumerRecord<String, String> record) {
        scenario.handle(record, millis);
    }

    Findings finish() {
        millis = 0;
        return scenario.finish();
    }
}
