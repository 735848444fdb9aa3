package io.github.kafkawatchdog.scenario.released;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.autoconfigure.KafkaWatchdogAutoConfiguration;
import io.github.kafkawatchdog.event.Departure;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Topic;
import io.github.kafkawatchdog.testkit.Wait;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.io.ClassPathResource;
import org.springframework.kafka.annotation.KafkaListener;

/**
 * Users' configuration, dashboards and scripts hold the names of settings, meters and JSON fields that the last
 * release's docs gave them. Removing one takes an upgrade step in the changelog.
 */
@SideBySide
class ReleasedNamesTest {

    /** A key that is no longer read would only be warned of, whatever its value. */
    @ParameterizedTest
    @ValueSource(
            strings = {
                "enabled",
                "mode",
                "budget",
                "warn-at",
                "window",
                "keep-alive",
                "worst-status",
                "workers",
                "order"
            })
    void aSettingIsStillReadGloballyAndForOneListener(String setting) {
        for (String key : List.of("kafka.watchdog." + setting, "kafka.watchdog.listeners.orders." + setting)) {
            new ApplicationContextRunner()
                    .withConfiguration(AutoConfigurations.of(KafkaWatchdogAutoConfiguration.class))
                    .withPropertyValues(key + "=nonsense")
                    .run(context -> assertThat(context).getFailure().hasStackTraceContaining(key));
        }
    }

    /** Many fields show only in trouble, so the service hangs, is evicted, comes back to a backlog, and dies. */
    @Test
    void metersHealthAndTheEndpointStillShowEveryName() throws IOException {
        Set<String> missing = new TreeSet<>(releasedNames());
        CompletableFuture<Void> endOfHang = new CompletableFuture<>();
        AtomicBoolean dying = new AtomicBoolean();
        try (Scenario scenario = new Scenario(1)) {
            scenario.topic().send(5000);
            Service service = scenario.service()
                    .web()
                    .property("management.endpoint.health.show-details", "always")
                    .watchdog("listeners.unwatched.enabled", false)
                    .watchdog("listeners.parallel.workers", 2)
                    .bean(new OtherListeners())
                    .onRecord(record -> {
                        if (Topic.number(record) == 0) {
                            endOfHang.join();
                        }
                        if (dying.get()) {
                            throw new NoClassDefFoundError("Ends the consumer's thread");
                        }
                        scenario.handle(record, 20);
                    })
                    .start();
            try {
                Wait.patiently("every released name").untilAsserted(() -> {
                    boolean evicted = !service.events(Departure.class).isEmpty();
                    missing.removeAll(ShownNames.of(service));
                    if (evicted) {
                        endOfHang.complete(null);
                    }
                    dying.set(missing.stream().allMatch(name -> name.startsWith("liveness ")));
                    assertThat(missing).as("released names never shown").isEmpty();
                });
            } finally {
                endOfHang.complete(null);
            }
        }
    }

    private static List<String> releasedNames() throws IOException {
        return new ClassPathResource("released-names.txt")
                .getContentAsString(StandardCharsets.UTF_8)
                .lines()
                .filter(line -> !line.isBlank() && !line.startsWith("#"))
                .toList();
    }

    static final class OtherListeners {

        @KafkaListener(id = "unwatched", groupId = "${topic}-unwatched", topics = "${topic}")
        void unwatched(ConsumerRecord<String, String> record) {}

        @KafkaListener(id = "parallel", groupId = "${topic}-parallel", topics = "${topic}")
        void parallel(ConsumerRecord<String, String> record) {}
    }
}
