package io.github.kafkawatchdog.scenario.services;

import static io.github.kafkawatchdog.scenario.services.Fixtures.EVICTING_LOAD;
import static io.github.kafkawatchdog.scenario.services.Fixtures.assertProtected;
import static io.github.kafkawatchdog.scenario.services.Fixtures.report;
import static io.github.kafkawatchdog.scenario.services.Fixtures.watchdog;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import io.github.kafkawatchdog.Budget;
import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.internal.proxy.ConsumerProxy;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.report.Dispatch;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.Service;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiConsumer;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.core.ConsumerFactory;

/** Hand-written loops, through {@code KafkaWatchdog.watch}. */
@SideBySide
class PollLoopTest {

    @AutoClose
    final Scenario scenario = new Scenario();

    private final Map<String, Object> config = Fixtures.config(scenario);
    private final Service service = scenario.service().start();

    @Test
    void aLoopThatIterates() {
        config.put("enable.auto.commit", false);
        scenario.topic().send(EVICTING_LOAD);

        assertLoopIsProtected((consumer, records) -> {
            scenario.handleAll(records, 20);
            consumer.commitSync();
        });
    }

    @Test
    void aLoopThatReadsAndCommitsPartitionByPartition() {
        config.put("enable.auto.commit", false);
        scenario.topic().send(EVICTING_LOAD);

        assertLoopIsProtected((consumer, records) -> records.partitions().forEach(partition -> {
            List<ConsumerRecord<String, String>> list = records.records(partition);
            scenario.handleAll(list, 20);
            consumer.commitSync(Map.of(
                    partition, new OffsetAndMetadata(list.get(list.size() - 1).offset() + 1)));
        }));
    }

    @Test
    void aLoopThatLeavesCommitsToTheClient() {
        config.put("auto.commit.interval.ms", 100);
        scenario.topic().send(EVICTING_LOAD);

        assertLoopIsProtected((consumer, records) -> scenario.handleAll(records, 20));
    }

    /** It turns slow inside a slice that is long enough to evict it, so only the break can save it. */
    @Test
    void aLoopThatBreaksSafelyWhenItTurnsSlow() {
        config.put("enable.auto.commit", false);
        scenario.topic().sendTo(0, 5000);
        AtomicInteger breaks = new AtomicInteger();

        assertLoopIsProtected((consumer, records) -> {
            int polled = records.count();
            boolean slow = breaks.get() == 0 && polled >= EVICTING_LOAD;
            int handled = 0;
            for (ConsumerRecord<String, String> record : Budget.within(records)) {
                scenario.handle(record, slow ? 20 : 0);
                handled++;
            }
            breaks.addAndGet(handled < polled ? 1 : 0);
            consumer.commitSync();
        });

        assertThat(breaks).hasPositiveValue();
    }

    private void assertLoopIsProtected(BiConsumer<Consumer<String, String>, ConsumerRecords<String, String>> body) {
        try (Consumer<String, String> consumer = watchdog(service).watch("loop", new KafkaConsumer<>(config), config)) {
            consumer.subscribe(List.of(scenario.topic().name()));
            Wait.until("all handled and committed", () -> {
                body.accept(consumer, consumer.poll(Duration.ofMillis(100)));
                return scenario.committed().values().stream()
                                .mapToLong(Long::longValue)
                                .sum()
                        == scenario.topic().sent().size();
            });
            assertThat(service.metric("kafka_watchdog_poll_gap_seconds_count", "listener=loop"))
                    .isPositive();
            assertProtected(scenario, service, "loop", Dispatch.SLICED);
        }
        assertThat(service.scrape()).doesNotContain("kafka_watchdog_poll_gap");
    }

    @Test
    void aLoopThatStopsPollingTakesHealthDownUntilItCloses() {
        try (Consumer<String, String> consumer = watchdog(service).watch("loop", new KafkaConsumer<>(config), config)) {
            consumer.subscribe(List.of(scenario.topic().name()));
            Wait.until(
                    "assigned",
                    () -> consumer.poll(Duration.ofMillis(100)).isEmpty()
                            && !consumer.assignment().isEmpty());

            Wait.until("degraded", () -> service.health().equals("DEGRADED"));
            Wait.until("down", () -> service.health().equals("DOWN"));
        }
        assertThat(service.health()).isEqualTo("UP");
    }

    @Test
    void theDefaultsOfAPropertiesCountAsTheClientCountsThem() {
        Properties defaults = new Properties();
        defaults.setProperty("max.poll.interval.ms", "9000");
        defaults.setProperty("client.id", "from-the-defaults");
        Properties properties = new Properties(defaults);
        properties.putAll(config);
        properties.keySet().removeAll(defaults.keySet());

        try (Consumer<String, String> ignored =
                watchdog(service).watch("loop", new KafkaConsumer<>(properties), properties)) {
            ConsumerReport report = report(service, "loop");
            boolean clientReadThem = report.id().client().equals("from-the-defaults");
            assertThat(report.gap().limit()).hasSeconds(clientReadThem ? 9 : 300);
        }
    }

    @Test
    void whatCannotBeProtectedIsRefused() {
        KafkaWatchdog watchdog = watchdog(service);
        try (Consumer<String, String> plain = new KafkaConsumer<>(config)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> watchdog.watch("loop", plain, Map.of()))
                    .withMessageContaining("no group.id");
            plain.subscribe(List.of(scenario.topic().name()));
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> watchdog.watch("loop", plain, config))
                    .withMessageContaining("before subscribe()");
        }
        try (Consumer<String, String> watched = watchdog.watch("loop", new KafkaConsumer<>(config), config)) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> watchdog.watch("again", watched, config))
                    .withMessageContaining("watched already");
        }
    }

    @Test
    void aFactoryGivesOtherCodeThePlainClient() {
        try (Consumer<?, ?> consumer = service.bean(ConsumerFactory.class).createConsumer()) {
            assertThat(ConsumerProxy.behind(consumer::metrics)).isNull();
        }
    }
}
