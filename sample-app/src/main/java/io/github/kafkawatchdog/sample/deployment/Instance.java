package io.github.kafkawatchdog.sample.deployment;

import io.github.kafkawatchdog.sample.staging.StagingWorkers;
import java.util.concurrent.CompletableFuture;
import org.springframework.kafka.listener.MessageListenerContainer;

/** One instance of the service. It has workers under any strategy, so that the table drains after a switch. */
record Instance(MessageListenerContainer container, StagingWorkers workers) {

    void start() {
        container.start();
        workers.start();
    }

    CompletableFuture<Void> stopListening() {
        CompletableFuture<Void> stopped = new CompletableFuture<>();
        container.stop(() -> stopped.complete(null));
        return stopped;
    }

    void stop() throws InterruptedException {
        stopListening().join();
        workers.stop();
    }

    void kill() throws InterruptedException {
        workers.kill();
        stopListening().join();
    }
}
