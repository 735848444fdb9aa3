package io.github.kafkawatchdog.sample.cluster;

import java.io.IOException;

/** A broker that the sample knows only by its address, and that a test can stop and start. */
public final class ExternalBroker implements AutoCloseable {

    private final LocalBroker broker = new LocalBroker();

    public ExternalBroker() throws Exception {}

    public String address() {
        return broker.getBootstrapServers().get(0);
    }

    public void stop() {
        broker.stop();
    }

    public void start() {
        broker.start();
    }

    @Override
    public void close() throws IOException {
        broker.close();
    }
}
