package io.github.kafkawatchdog.scenario.groups;

import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.params.provider.Arguments;

/** The two ways in which the watchdog hands out a poll: a record listener is cut, and a batch listener is sliced. */
enum Listener {
    RECORD,
    BATCH;

    static Stream<Arguments> underEachProtocol() {
        return Arrays.stream(Protocol.values())
                .flatMap(protocol -> Arrays.stream(values()).map(listener -> Arguments.of(protocol, listener)));
    }

    ServiceBuilder of(ServiceBuilder service, java.util.function.Consumer<ConsumerRecord<String, String>> work) {
        return this == RECORD ? service.onRecord(work) : service.onBatch(records -> records.forEach(work));
    }
}
