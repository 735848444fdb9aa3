package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static io.github.kafkawatchdog.scenario.diagnosis.Operator.reports;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The quick form of {@link Measurements#restarts}. */
@SideBySide
class RestartsTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @Test
    void threadsAndMetersAreFlat() {
        // Threads inherit their group, which sets this service's apart from those of the scenarios beside it.
        ThreadGroup group = new ThreadGroup(scenario.group());
        Wait.result(CompletableFuture.runAsync(
                () -> {
                    Service service = restartable(scenario.service());
                    restart(service, 2);
                    int threads = threads(group).size();
                    int meters = meters(service);

                    restart(service, 15);

                    Wait.patiently("threads to end")
                            .untilAsserted(() -> assertThat(threads(group))
                                    .contains("kafka-watchdog")
                                    .hasSizeLessThanOrEqualTo(threads));
                    assertThat(meters(service)).isEqualTo(meters);
                    assertThat(reports(service)).hasSize(1);
                },
                task -> new Thread(group, task).start()));
    }

    static Service restartable(ServiceBuilder service) {
        // Without a client id of its own, each new consumer gets a new one, and so new tags.
        return awaitStable(
                service.property("spring.kafka.client-id", null)
                        .consumer("fetch.max.wait.ms", 20)
                        .consumer("retry.backoff.ms", 10)
                        .onRecord(record -> {})
                        .start(),
                1);
    }

    static void restart(Service service, int times) {
        for (int i = 0; i < times; i++) {
            service.container().stop();
            service.container().start();
            awaitStable(service, 1);
        }
    }

    /** Kafka's own meters come and go with the client's connections. */
    static int meters(Service service) {
        return (int) service.bean(MeterRegistry.class).getMeters().stream()
                .filter(meter -> meter.getId().getName().startsWith("kafka.watchdog"))
                .count();
    }

    static List<String> threads(ThreadGroup group) {
        Thread[] threads = new Thread[2 * group.activeCount() + 16];
        return Arrays.stream(threads, 0, group.enumerate(threads))
                .map(Thread::getName)
                .filter(name -> !name.startsWith("relay-"))
                .toList();
    }
}
