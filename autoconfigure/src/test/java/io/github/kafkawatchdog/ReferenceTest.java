package io.github.kafkawatchdog;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.meters.WatchdogMeters;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.registry.Meters;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.Owner;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.github.kafkawatchdog.report.CommitFailure;
import io.github.kafkawatchdog.report.Labelled;
import io.github.kafkawatchdog.report.Problem;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Test;

/** Keeps {@code docs/reference.md} equal to the code. */
class ReferenceTest {

    private static String section(String title) throws IOException {
        return Files.readString(Path.of("../docs/reference.md"))
                .split("## " + title + "\n")[1]
                .split("\n## ")[0];
    }

    private static List<String> all(String pattern, String text) {
        return Pattern.compile(pattern, Pattern.MULTILINE)
                .matcher(text)
                .results()
                .map(it -> it.group(1))
                .toList();
    }

    private static List<String> labels(Labelled[] constants) {
        return Arrays.stream(constants).map(Labelled::label).toList();
    }

    @Test
    void listsTheSettingsThatTheIdeIsToldOfWithTheirDefaults() throws IOException {
        List<Map<String, Object>> properties = JsonPath.read(
                Path.of("target/classes/META-INF/spring-configuration-metadata.json")
                        .toFile(),
                "$.properties[?(@.name =~ /kafka.watchdog.*/)]");
        String settings = section("Settings");

        assertThat(all("^\\| `([a-z-]+)` \\|", settings))
                .containsExactlyInAnyOrderElementsOf(
                        properties.stream().map(ReferenceTest::key).toList());
        assertThat(properties)
                .allSatisfy(property ->
                        assertThat((String) property.get("description")).isNotBlank());
        assertThat(properties)
                .filteredOn(property -> property.containsKey("defaultValue"))
                .isNotEmpty()
                .allSatisfy(it ->
                        assertThat(settings).contains("| `" + key(it) + "` | `" + it.get("defaultValue") + "` |"));
    }

    private static String key(Map<String, Object> property) {
        return property.get("name").toString().replace("kafka.watchdog.", "");
    }

    @Test
    void listsTheMetersThatPrometheusShows() throws IOException {
        PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        Meters meters = new WatchdogMeters(registry, Ticker.SYSTEM);
        try (ConsumerRegistry consumers = new ConsumerRegistry(
                new SettingsByListener(SettingsBlock.NONE, Map.of()), Ticker.SYSTEM, meters, event -> {})) {
            Consumer<String, String> consumer = ConsumerProxy.around(
                    Calls.consumerProxy(
                            (proxy, method, args) -> method.getName().equals("metrics") ? Map.of() : Set.of()),
                    Map::of);
            Owner listenerMethod = new Owner() {
                @Override
                public String listener() {
                    return "orders";
                }

                @Override
                public boolean reportsFailedCalls() {
                    return true;
                }
            };
            consumers.bind(
                    ConsumerProxy.behind(consumer::metrics).proxy(), listenerMethod, ClientSettings.from(Map.of()));

            // Micrometer adds a maximum to each timer.
            List<String> shown = all("^# TYPE (\\w+(?<!_seconds_max) \\w+)", registry.scrape());
            List<String> listed = all("^\\| `(kafka_watchdog_.*? \\| \\w+) \\|", section("Meters")).stream()
                    .map(row -> row.replaceAll("(\\{.*})?` \\|", ""))
                    .toList();
            // ShippedQueriesTest checks those that only a consumer with workers has.
            assertThat(listed).filteredOn(it -> !it.contains("_workers_")).containsExactlyInAnyOrderElementsOf(shown);
        }
    }

    @Test
    void listsEveryProblemCauseAndKindOfFailure() throws IOException {
        assertThat(all("^\\| \\[`([a-z0-9-]+)`]", section("Health")))
                .containsExactlyInAnyOrderElementsOf(labels(Problem.values()));
        assertThat(valuesOf("cause")).containsExactlyInAnyOrderElementsOf(labels(Cause.values()));
        assertThat(valuesOf("kind")).containsExactlyInAnyOrderElementsOf(labels(CommitFailure.values()));
    }

    private static List<String> valuesOf(String tag) throws IOException {
        return all(
                "`([a-z-]+)`",
                all("\\{" + tag + "}` \\|(.*)", section("Meters")).get(0));
    }
}
