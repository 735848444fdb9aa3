package io.github.kafkawatchdog.scenario.diagnosis;

import static io.github.kafkawatchdog.scenario.diagnosis.Operator.awaitStable;
import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** The properties that docs/monitoring.md gives for fewer series leave every alert its meters. */
@SideBySide
class FewerSeriesTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @Test
    void keepsWhatTheRulesRead() throws IOException {
        Service service = awaitStable(
                trim(scenario.service())
                        .watchdog("workers", 2)
                        .onRecord(record -> {})
                        .start(),
                1);

        List<String> read = Pattern.compile("(?<!:)kafka_watchdog_\\w+")
                .matcher(Files.readString(Path.of("../docs/monitoring/rules.yml")))
                .results()
                .map(name -> name.group().replace("_milliseconds", "_seconds") + "{")
                .toList();
        assertThat(service.scrape()).contains(read).doesNotContain("kafka_watchdog_poll_gap_seconds_bucket");
    }

    static ServiceBuilder trim(ServiceBuilder service) throws IOException {
        Files.readAllLines(Path.of("../docs/monitoring.md")).stream()
                .filter(line -> line.startsWith("management.metrics.enable."))
                .map(line -> line.split("="))
                .forEach(property -> service.property(property[0], property[1]));
        return service;
    }
}
