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
    SAFE_BREAK,
    IMMEDIATE_ACK,
    TRANSACTION,
    AUTO_COMMIT;

    /** Whether its offsets are committed by a producer or by the client itself, which rules out workers. */
    boolean commitsPastTheConsumer() {
        return this == TRANSACTION || this == AUTO_COMMIT;
    }

    boolean isBatch() {
        return this == BATCH || this == BATCH_THAT_NAMES_ITS_FAILURE || this == SAFE_BREAK;
    }

    ServiceBuilder declare(ServiceBuilder service, Member member) {
        return switch (this) {
            case RECORD -> service.onRecord(member::onRecord);
            case BATCH, BATCH_THAT_NAMES_ITS_FAILURE -> service.onBatch(records -> member.call(records, records));
            case COMMIT_EACH_RECORD ->
                service.onRecord(member::onRecord).containerProperties(it -> it.setAckMode(AckMode.RECORD));
            case MANUAL_ACK, IMMEDIATE_ACK ->
                service.listener((AcknowledgingMessageListener<String, String>) (record, ack) -> {
                            member.onRecord(record);
                            ack.acknowledge();
                        })
                        .containerProperties(
                                it -> it.setAckMode(this == MANUAL_ACK ? AckMode.MANUAL : AckMode.MANUAL_IMMEDIATE));
            case TRANSACTION ->
                service.onRecord(member::onRecord)
                        .property("spring.kafka.producer.transaction-id-prefix", service.name() + "-")
                        // The next owner of a killed member's partition waits this long for its open transaction.
                        .property("spring.kafka.producer.properties[transaction.timeout.ms]", 15_000)
                        .context(context -> context.getBeanFactory()
                                .addBeanPostProcessor(member.commitTaps().onTransactions()));
            case AUTO_COMMIT ->
                member.commitTaps()
                        .onAutoCommits(service)
                        .onRecord(member::onRecord)
                        .consumer("enable.auto.commit", true)
                        .consumer("auto.commit.interval.ms", 100);
            case SAFE_BREAK -> service.onBatch(records -> member.call(records, Budget.within(records)));
        };
    }
}
