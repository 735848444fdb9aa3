package io.github.kafkawatchdog.scenario.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.report.ConsumerReport;
import io.github.kafkawatchdog.testkit.Scenario;
import io.github.kafkawatchdog.testkit.ServiceBuilder;
import io.github.kafkawatchdog.testkit.SideBySide;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;

/** An override for a listener reaches the containers of its retry and dead-letter topics. */
@SideBySide
class RetryTopicOverridesTest {

    @AutoClose
    final Scenario scenario = new Scenario(1);

    @Test
    void byTheListenersIdUnlessAContainerHasItsOwn() {
        ServiceBuilder service = scenario.service()
                .watchdog("listeners.orders.budget", "1s")
                .watchdog("listeners.orders-dlt.budget", "500ms")
                .watchdog("listeners." + scenario.group() + ".budget", "2s")
                .bean(new WithId());

        assertThat(budgets(service, report -> report.id().listener()))
                .isEqualTo(Map.of("orders", "1s", "orders-retry", "1s", "orders-dlt", "500ms"));
    }

    @Test
    void byTheGroupOfAListenerWithoutAnId() {
        String group = scenario.group();
        ServiceBuilder service = scenario.service()
                .watchdog("listeners." + group + ".budget", "1s")
                .bean(new WithGroup());

        assertThat(budgets(service, report -> report.id().group()))
                .isEqualTo(Map.of(group, "1s", group + "-retry", "1s", group + "-dlt", "1s"));
    }

    private static Map<String, String> budgets(ServiceBuilder service, Function<ConsumerReport, String> key) {
        KafkaWatchdog watchdog =
                service.bean(new ThreadPoolTaskScheduler()).start().bean(KafkaWatchdog.class);
        Wait.until("three consumers", () -> watchdog.consumers().size() == 3);
        return watchdog.consumers().stream()
                .collect(Collectors.toMap(key, report -> report.settings().get("budget")));
    }

    static class WithId {

        @RetryableTopic(attempts = "2")
        @KafkaListener(id = "orders", idIsGroup = false, topics = "${topic}")
        void receive(String order) {}
    }

    static class WithGroup {

        @RetryableTopic(attempts = "2")
        @KafkaListener(groupId = "${spring.kafka.consumer.group-id}", topics = "${topic}")
        void receive(String order) {}
    }
}
