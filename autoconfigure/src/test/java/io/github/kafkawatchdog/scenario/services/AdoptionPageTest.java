package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.evaluate;
import static io.github.kafkawatchdog.scenario.services.Fixtures.report;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Logs;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.context.annotation.ImportCandidates;
import org.springframework.kafka.core.ConsumerFactory;

/** Runs a service on the {@code application.yml} that ends the page on adopting. */
@SideBySide
class AdoptionPageTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    @Test
    void theProductionSettingsStillStartOnceTheStarterIsRemoved(@TempDir Path folder) throws IOException {
        String watchdog = ImportCandidates.load(AutoConfiguration.class, null).getCandidates().stream()
                .filter(name -> name.startsWith("io.github.kafkawatchdog."))
                .collect(Collectors.joining(","));

        Service service = scenario.service()
                .property("spring.config.location", productionSettings(folder).toUri())
                .property("spring.autoconfigure.exclude", watchdog)
                .web()
                .start();

        assertThat(service.context().getBeanNamesForType(KafkaWatchdog.class)).isEmpty();
        assertThat(evaluate(service.context().getBean("healthEndpoint"), "healthForPath('liveness').status.code"))
                .isEqualTo("UP");
    }

    private static Path productionSettings(Path folder) throws IOException {
        String page = Files.readString(Path.of("../docs/adopting.md"));
        String yaml = page.substring(page.lastIndexOf("```yaml") + "```yaml".length(), page.lastIndexOf("```"));
        return Files.writeString(folder.resolve("application.yml"), yaml);
    }

    @Test
    void theProductionSettingsLoadAndDrawNoWarning(@TempDir Path folder) throws IOException {
        Path file = productionSettings(folder);
        scenario.topic().send(10);
        ServiceBuilder builder = scenario.service().property("spring.config.location", file.toUri());
        Stream.of("max.poll.interval.ms", "session.timeout.ms", "heartbeat.interval.ms")
                .forEach(key -> builder.consumer(key, null));

        Service service =
                builder.onRecord(record -> scenario.handle(record, 0)).web().start();

        scenario.finish().assertClean();
        Map<String, String> client = new HashMap<>();
        ((ConsumerFactory<?, ?>) service.bean(ConsumerFactory.class))
                .getConfigurationProperties()
                .forEach((key, value) -> client.put(key, String.valueOf(value)));
        assertThat(client)
                .containsAllEntriesOf(Map.of(
                        "max.poll.records", "500",
                        "max.poll.interval.ms", "300000",
                        "session.timeout.ms", "45000",
                        "heartbeat.interval.ms", "3000"));
        assertThat(report(service, "orders").gap().warnAt()).hasMinutes(3);
        assertThat(report(service, "orders").work().dispatch()).isEqualTo(Dispatch.CUT);
        assertThat(evaluate(
                        service.context().getBean("healthEndpoint"),
                        "healthForPath('liveness', 'kafkaWatchdogLiveness').status.code"))
                .isEqualTo("UP");
        assertThat(Logs.containing(scenario.group())).noneMatch(line -> line.startsWith("WARN"));
    }
}
