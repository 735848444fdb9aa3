package io.github.kafkawatchdog.scenario.soak;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import org.springframework.kafka.listener.AcknowledgingMessageListener;
import org.springframework.kafka.listener.ContainerProperties.AckMode;

/** The ways in which a soaked listener is written. */
enum Style {
    RECORD,
    BATCH,
    COMMIT_EACH_RECORD,
    BATCH_THAT_NAMES_ITS_FAILURE,
    MANUAL_ACK,
    SAFE_BREAK;

    boolean isBatch() {
        return this == BATCH || this == BATCH_THAT_NAMES_ITS_FAILURE || this == SAFE_BREAK;
    }

    ServiceBuilder declare(ServiceBuilder service, Member member) {
        return switch (this) {
            case RECORD -> service.onRecord(member::onRecord);
            case BATCH, BATCH_THAT_NAMES_ITS_FAILURE -> service.onBatch(records -> member.call(records, records));
            case COMMIT_EACH_RECORD ->
                service.onRecord(member::onRecord).containerProperties(it -> it.setAckMode(AckMode.RECORD));
            case MANUAL_ACK ->
                service.listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                            member.onRecord(record);
                            ack.acknowledge();
                        })
                        .containerProperties(it -> it.setAckMode(AckMode.MANUAL));
            case SAFE_BREAK -> service.onBatch(records -> member.call(records, Budget.within(records)));
        };
    }
}
