package io.github.kafkawatchdog.scenario.delivery;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Ledger;
import io.github.kafkawatchdog.testkit.RecordId;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.Topic;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.AutoClose;
import org.springframework.boot.SpringBootVersion;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.config.KafkaListenerEndpointRegistry;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.MessageListenerContainer;

/** A scenario under the smallest load that evicts a stock container: one poll is 5 s of work, and 4 s are allowed. */
abstract class Overload {

    static final int RECORDS = 250;
    static final int COST = 20;

    @AutoClose
    final Scenario scenario = new Scenario();

    final Topic topic = scenario.topic();
    final Ledger ledger = scenario.ledger();

    private volatile ApplicationContext context;

    /** The service whose beans {@link #template} and {@link #container} return, from inside its listener too. */
    ServiceBuilder service() {
        return scenario.service().context(created -> context = created);
    }

    @SuppressWarnings("unchecked")
    KafkaTemplate<String, String> template() {
        return context.getBean(KafkaTemplate.class);
    }

    MessageListenerContainer container() {
        return context.getBean(KafkaListenerEndpointRegistry.class).getListenerContainer(ServiceBuilder.LISTENER_ID);
    }

    void work(ConsumerRecord<?, ?> record) {
        scenario.handle(record, COST);
    }

    void excuse(ConsumerRecord<?, ?> record) {
        ledger.excuse(RecordId.of(record));
    }

    /** Nothing went wrong, and not because the load was too light to need the watchdog. */
    void assertProtected(Service service) {
        scenario.finish().assertClean();
        assertThat(cuts(service)).as("cuts").isPositive();
    }

    static boolean onBoot3() {
        return SpringBootVersion.getVersion().startsWith("3.");
    }

    static double cuts(Service service) {
        return service.metric("kafka_watchdog_cuts_total");
    }
}
