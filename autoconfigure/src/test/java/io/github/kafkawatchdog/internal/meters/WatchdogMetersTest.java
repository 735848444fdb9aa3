package io.github.kafkawatchdog.internal.meters;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.event.Cause;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.internal.registry.ConsumerRegistry;
import io.github.kafkawatchdog.internal.settings.ClientSettings;
import io.github.kafkawatchdog.internal.settings.SettingsBlock;
import io.github.kafkawatchdog.internal.settings.SettingsByListener;
import io.github.kafkawatchdog.internal.support.Calls;
import io.micrometer.core.instrument.Counter;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class WatchdogMetersTest {

    private final AtomicLong clock = new AtomicLong();
    private final PrometheusMeterRegistry registry = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    private final WatchdogMeters meters = new WatchdogMeters(registry, clock::get);

    @AutoClose
    private final ConsumerRegistry consumers =
            new ConsumerRegistry(new SettingsByListener(SettingsBlock.NONE, Map.of()), clock::get, meters, event -> {});

    private Consumer<String, String> open(String listener) {
        Consumer<String, String> consumer = ConsumerProxy.around(
                Calls.consumerProxy((proxy, method, args) -> switch (method.getName()) {
                    case "metrics" -> Map.of();
                    case "assignment", "paused" -> Set.of();
                    case "poll" -> ConsumerRecords.empty();
                    default -> null;
                }),
                Map::of);
        consumers.bind(
                ConsumerProxy.behind(consumer::metrics).proxy(),
                () -> listener,
                ClientSettings.from(Map.of("group.id", "shop")));
        consumer.subscribe(List.of("orders"));
        return consumer;
    }

    @Test
    void prometheusShowsTheGapAgainstTheDefaultInterval() {
        Consumer<String, String> consumer = open("orders");
        consumer.poll(Duration.ZERO);
        clock.addAndGet(Duration.ofSeconds(170).toNanos());
        consumer.poll(Duration.ZERO);
        clock.addAndGet(Duration.ofSeconds(150).toNanos());

        String tags = "client=\"unknown\",group=\"shop\",listener=\"orders\"";
        assertThat(registry.scrape())
                .contains("kafka_watchdog_poll_gap_ratio{" + tags + "} 0.5")
                .contains("kafka_watchdog_uncut_gap_ratio{" + tags + "} 0.0")
                .containsPattern("kafka_watchdog_poll_gap_ms\\{" + tags + ",quantile=\"0.99\"} 1(6[789]|70)\\d{3}\\.")
                .contains("kafka_watchdog_poll_gap_window_max_seconds{" + tags + "} 170.0")
                .contains("kafka_watchdog_poll_gap_seconds_bucket{" + tags + ",le=\"150.0\"} 0")
                .contains("kafka_watchdog_poll_gap_seconds_bucket{" + tags + ",le=\"180.0\"} 1");
        assertThat(registry.get("kafka.watchdog.departures").counters())
                .hasSize(Cause.values().length)
                .extracting(Counter::count)
                .containsOnly(0.0);
    }

    @Test
    void aClosedConsumersMetersGoAtOnceAndItsDeparturesAfterFiveMinutes() {
        open("orders").close();
        assertThat(registry.getMeters())
                .extracting(it -> it.getId().getName())
                .containsOnly("kafka.watchdog.departures");

        clock.addAndGet(Duration.ofMinutes(5).toNanos());
        meters.sweep();
        assertThat(registry.getMeters()).isEmpty();
    }

    @Test
    void theDeparturesOfAtMostAHundredGoneListenersLinger() {
        IntStream.range(0, 130).forEach(n -> open("orders-" + n).close());
        assertThat(registry.getMeters()).hasSize(100 * Cause.values().length);
    }

    @Test
    void twoConsumersWithOneClientIdKeepTheirOwnGauges() {
        Consumer<String, String> first = open("orders");
        open("orders");
        first.close();
        assertThat(registry.get("kafka.watchdog.poll.gap.ratio").gauges())
                .singleElement()
                .extracting(it -> it.getId().getTag("client"))
                .isEqualTo("unknown#2");
    }
}
