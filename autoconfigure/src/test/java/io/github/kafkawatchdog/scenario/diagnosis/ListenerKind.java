package io.github.kafkawatchdog.scenario.diagnosis;

import io.github.kafkawatchdog.testkit.ServiceBuilder;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.AcknowledgingMessageListener;

/** The kinds of listener that the watchdog treats differently. */
enum ListenerKind {
    RECORD,
    BATCH,
    MANUAL_ACK,
    WORKERS,
    OBSERVED;

    ServiceBuilder listen(ServiceBuilder service, Consumer<ConsumerRecord<String, String>> work) {
        return switch (this) {
            case RECORD -> service.onRecord(work);
            case OBSERVED ->
                service.watchdog("mode", "observe")
                        .consumer("max.poll.records", 20)
                        .onRecord(work);
            case WORKERS -> service.watchdog("workers", 4).onRecord(work);
            case BATCH -> service.onBatch(records -> records.forEach(work));
            case MANUAL_ACK ->
                service.property("spring.kafka.listener.ack-mode", "manual")
                        .listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                            work.accept(record);
                            ack.acknowledge();
                        });
        };
    }
}
