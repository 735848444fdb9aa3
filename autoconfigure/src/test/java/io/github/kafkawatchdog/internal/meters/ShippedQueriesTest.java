package io.github.kafkawatchdog.internal.meters;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.github.kafkawatchdog.internal.monitor.ConsumerMonitor;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.Calls;
import io.github.kafkawatchdog.internal.support.Ticker;
import io.micrometer.core.instrument.Meter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.micrometer.registry.otlp.OtlpConfig;
import io.micrometer.registry.otlp.OtlpMeterRegistry;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.yaml.snakeyaml.Yaml;

/** The shipped rules and dashboard find their series under either registry, whatever unit it exports times in. */
class ShippedQueriesTest {

    private static final Pattern SERIES = Pattern.compile("(?<![:\\w])(kafka_watchdog|process)_\\w+");

    static Stream<MeterRegistry> registries() {
        OtlpConfig sendsNothing = key -> key.equals("otlp.enabled") ? "false" : null;
        return Stream.of(
                new PrometheusMeterRegistry(PrometheusConfig.DEFAULT),
                OtlpMeterRegistry.builder(sendsNothing)
                        .metricsSender(request -> {})
                        .build());
    }

    @ParameterizedTest
    @MethodSource("registries")
    void everyMeterThatAQueryReadsIsReadUnderItsExportedName(MeterRegistry registry) throws IOException {
        new UptimeMetrics().bindTo(registry);
        try (ConsumerRegistry consumers = watchOneConsumer(registry)) {
            assertThat(consumers.reports()).hasSize(1);
            Set<String> exported = registry.getMeters().stream()
                    .flatMap(meter -> names(meter.getId(), registry instanceof PrometheusMeterRegistry))
                    .collect(Collectors.toSet());

            assertThat(queries()).hasSizeGreaterThan(30).allSatisfy(query -> {
                Map<String, List<String>> byMeter = SERIES.matcher(query)
                        .results()
                        .map(MatchResult::group)
                        .collect(Collectors.groupingBy(name -> name.replaceAll("_(milli)?seconds.*", "")));
                assertThat(byMeter.values())
                        .as(query)
                        .allSatisfy(names -> assertThat(names).anyMatch(exported::contains));
            });
        }
    }

    @Test
    void theReferenceListsTheMetersOfWorkers() throws IOException {
        List<String> listed = Pattern.compile("kafka_watchdog_workers_\\w+")
                .matcher(Files.readString(Path.of("../docs/reference.md")))
                .results()
                .map(MatchResult::group)
                .distinct()
                .toList();

        assertThat(ConsumerGauges.WORKERS)
                .extracting(gauge ->
                        gauge.name().replace('.', '_') + (gauge.kind() == ConsumerGauges.Kind.COUNTER ? "_total" : ""))
                .containsExactlyInAnyOrderElementsOf(listed);
    }

    /** Registers every meter that a consumer can have. */
    private static ConsumerRegistry watchOneConsumer(MeterRegistry registry) {
        ConsumerRegistry consumers = new ConsumerRegistry(
                new SettingsByListener(SettingsBlock.NONE, Map.of()),
                Ticker.SYSTEM,
                new WatchdogMeters(registry, Ticker.SYSTEM),
                event -> {});
        Consumer<String, String> consumer = ConsumerProxy.around(
                Calls.consumerProxy((proxy, method, args) -> method.getName().equals("metrics") ? Map.of() : Set.of()),
                Map::of);
        ConsumerMonitor monitor = consumers.bind(
                ConsumerProxy.behind(consumer::metrics).proxy(), () -> "orders", ClientSettings.from(Map.of()));
        Stream.concat(ConsumerGauges.WORKERS.stream(), ConsumerGauges.OUTCOMES.stream())
                .forEach(gauge -> gauge.register(registry, Tags.empty(), monitor.readings()));
        return consumers;
    }

    /** The names that Prometheus gives a meter's series. Over OTLP, a cumulative timer may have no maximum. */
    private static Stream<String> names(Meter.Id id, boolean scraped) {
        String name = id.getName().replace('.', '_') + (id.getBaseUnit() != null ? "_" + id.getBaseUnit() : "");
        return switch (id.getType()) {
            case COUNTER -> Stream.of(name + "_total");
            case TIMER -> Stream.of(name + "_sum", name + "_count", name + (scraped ? "_max" : "_bucket"));
            default -> Stream.of(name);
        };
    }

    private static List<String> queries() throws IOException {
        Object rules = new Yaml().load(Files.readString(Path.of("../docs/monitoring/rules.yml")));
        List<String> queries = new ArrayList<>(JsonPath.<List<String>>read(rules, "$..expr"));
        queries.addAll(JsonPath.<List<String>>read(
                Path.of("../docs/monitoring/dashboard.json").toFile(), "$..expr"));
        return queries;
    }
}
