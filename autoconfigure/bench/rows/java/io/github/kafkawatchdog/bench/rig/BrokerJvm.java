package io.github.kafkawatchdog.bench.rig;

import io.github.kafkawatchdog.testkit.Broker;
import java.util.Map;

/** A real broker on loopback, in a JVM of its own so that it shares no heap with what is measured. */
public final class BrokerJvm implements AutoCloseable {

    private final Child child = new Child(BrokerJvm.class);

    public static void main(String[] args) {
        Broker node = Broker.startPrivate(
                Map.of("group.consumer.heartbeat.interval.ms", "5000", "group.consumer.session.timeout.ms", "45000"));
        Runtime.getRuntime().addShutdownHook(new Thread(node::close));
        Child.serve(request -> node.address());
    }

    /** Waits until the broker has started. */
    public String address() {
        return child.ask("address");
    }

    @Override
    public void close() {
        child.close();
    }
}
