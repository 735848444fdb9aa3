package io.github.kafkawatchdog.scenario.groups;

import io.github.kafkawatchdog.testkit.Broker;
import io.github.kafkawatchdog.testkit.Protocol;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import java.time.Duration;
import java.util.Map;

/** Kafka's own timeouts, in place of the test kit's short ones. */
final class Defaults {

    /** The watchdog sizes a slice for this long at the default interval. */
    static final Duration SLICE = Duration.ofSeconds(10);

    /** At this cost a poll of 500 records takes 40 s. */
    static final long RECORD_MILLIS = 80;

    private Defaults() {}

    static ServiceBuilder of(ServiceBuilder service) {
        return service.consumer("max.poll.interval.ms", null)
                .consumer("session.timeout.ms", null)
                .consumer("heartbeat.interval.ms", null)
                .property("spring.kafka.listener.poll-timeout", null);
    }

    static Broker startBroker() {
        return Broker.startPrivate(
                Map.of("group.consumer.heartbeat.interval.ms", "5000", "group.consumer.session.timeout.ms", "45000"));
    }

    static Duration heartbeat(Protocol protocol) {
        return Duration.ofSeconds(protocol == Protocol.CONSUMER ? 5 : 3);
    }
}
