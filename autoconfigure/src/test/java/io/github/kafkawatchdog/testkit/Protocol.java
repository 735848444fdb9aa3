package io.github.kafkawatchdog.testkit;

import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.apache.kafka.clients.consumer.RangeAssignor;

/** The ways in which a group rebalances. */
public enum Protocol {
    EAGER,
    COOPERATIVE,
    /** {@code group.protocol=consumer}, under which the broker sets the session and the heartbeat. */
    CONSUMER;

    ServiceBuilder configure(ServiceBuilder service) {
        return switch (this) {
            case EAGER -> service.consumer("partition.assignment.strategy", RangeAssignor.class.getName());
            case COOPERATIVE ->
                service.consumer("partition.assignment.strategy", CooperativeStickyAssignor.class.getName());
            case CONSUMER ->
                service.consumer("group.protocol", "consumer")
                        .consumer("session.timeout.ms", null)
                        .consumer("heartbeat.interval.ms", null)
                        // Client 3.9 counts an idle poll against the interval, and Spring's default is 5 s.
                        .property("spring.kafka.listener.poll-timeout", "1s");
        };
    }
}
