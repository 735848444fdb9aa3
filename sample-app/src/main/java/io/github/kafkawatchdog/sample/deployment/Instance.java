package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.util.concurrent.CompletableFuture;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One instance of the service. It has staging workers under any strategy, so that the table drains after a switch. */
record Instance(Strategy strategy, MessageListenerContainer container, StagingWorkers stagingWorkers) {

    void start() {
        container.start();
        stagingWorkers.start();
    }

    CompletableFuture<Void> stopListening() {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        container.stop(() -> stopped.complete(null));
        return stopped;
    }

    void stop() throws InterruptedException {
        stopListening().join();
        stagingWorkers.stop();
    }

    void kill() throws InterruptedException {
        stagingWorkers.kill();
        stopListening().join();
    }
}
