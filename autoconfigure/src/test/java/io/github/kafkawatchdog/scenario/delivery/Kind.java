package io.github.kafkawatchdog.scenario.delivery;

import io.github.kafkawatchdog.testkit.ServiceBuilder;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.springframework.kafka.listener.AcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.listener.BatchAcknowledgingConsumerAwareMessageListener;
import org.springframework.kafka.support.Acknowledgment;

/** The two kinds of listener: one is cut, the other sliced. */
enum Kind {
    RECORD,
    BATCH;

    /** Declares a listener of this kind that does the work for each record in turn. */
    ServiceBuilder listen(ServiceBuilder service, Consumer<ConsumerRecord<String, String>> work) {
        return this == RECORD ? service.onRecord(work) : service.onBatch(records -> records.forEach(work));
    }

    /** Likewise, but each call then ends with a step that has the acknowledgment and the consumer. */
    ServiceBuilder listen(ServiceBuilder service, Consumer<ConsumerRecord<String, String>> work, Ending ending) {
        AcknowledgingConsumerAwareMessageListener<String, String> single = (record, ack, consumer) -> {
            work.accept(record);
            ending.end(ack, consumer);
        };
        BatchAcknowledgingConsumerAwareMessageListener<String, String> batch = (records, ack, consumer) -> {
            records.forEach(work);
            ending.end(ack, consumer);
        };
        return service.listener(this == RECORD ? single : batch);
    }

    interface Ending {
        void end(Acknowledgment ack, org.apache.kafka.clients.consumer.Consumer<?, ?> consumer);
    }
}
