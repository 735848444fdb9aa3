package io.github.kafkawatchdog.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.testkit.Logs;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.mock.env.MockEnvironment;

class StrayKeysTest {

    @ParameterizedTest
    @CsvSource({
        "spring.kafka.watchdog.mode, mode",
        "kafka-watchdog.mode, mode",
        "kafkaWatchdog.warnAt, warn-at",
        "kafka_watchdog.keep_alive, keep-alive",
        "spring.kafka-watchdog.enabled, enabled",
        "spring.kafka.consumer.watchdog.budget, budget",
        "spring.kafka.consumer.properties[kafka.watchdog.mode], mode",
        "management.health.kafkawatchdog.worst-status, worst-status",
        "watchdog.mode, mode",
        "kafka.wacthdog.mode, mode",
        "kafka.watchdog-mode, mode",
        "kafka.watchdog.warn.at, warn-at",
        "KAFKA_WATCHDOG_MODE, mode",
        "spring.kafka.watchdog.mdoe, mode",
        "spring.kafka.watchdog.listeners.order-events.warn-at, listeners.order-events.warn-at",
        "kafka-watchdog.listeners[a.b].mode, listeners.a.b.mode"
    })
    void aMisplacedPropertyIsNamedWithTheRightOne(String typed, String right) {
        assertThat(warnings(Map.of(typed, "observe"), Map.of()))
                .containsOnlyKeys(typed)
                .extractingByKey(typed)
                .asString()
                .contains("has no effect", "Write kafka.watchdog." + right + " instead")
                .doesNotContain("observe");
    }

    @ParameterizedTest
    @CsvSource({
        "SPRING_KAFKA_WATCHDOG_MODE, KAFKA_WATCHDOG_MODE",
        "KAFKAWATCHDOG_MODE, KAFKA_WATCHDOG_MODE",
        "KAFKA_WATCH_DOG_WARN_AT, KAFKA_WATCHDOG_WARN_AT",
        "SPRING_KAFKA_WATCHDOG_LISTENERS_ORDER_EVENTS_KEEP_ALIVE, KAFKA_WATCHDOG_LISTENERS_ORDER_EVENTS_KEEP_ALIVE"
    })
    void soIsAMisplacedEnvironmentVariable(String typed, String right) {
        assertThat(warnings(Map.of(), Map.of(typed, "observe")))
                .containsOnlyKeys(typed)
                .extractingByKey(typed)
                .asString()
                .contains("Write " + right + " (kafka.watchdog.");
    }

    @ParameterizedTest
    @CsvSource({
        "bugdet, budget",
        "worker, workers",
        "listeners.orders.oder, listeners.orders.order",
        "listener.orders.mode, listeners.orders.mode",
        "orders.mode, listeners.orders.mode",
        "listeners.orders.keepalvie, listeners.orders.keep-alive",
        "listeners.mode, listeners.<listener id>.mode"
    })
    void aMisspeltKeyGetsTheClosestSetting(String typed, String right) {
        assertThat(warnings(Map.of("kafka.watchdog." + typed, "x"), Map.of()).values())
                .singleElement()
                .asString()
                .contains("Did you mean kafka.watchdog." + right + "?");
    }

    @Test
    void aKeyThatIsLikeNoneGetsTheWholeList() {
        assertThat(warnings(Map.of(), Map.of("KAFKA_WATCHDOG_COLOUR", "red")).values())
                .singleElement()
                .asString()
                .contains(
                        "enabled, mode, budget",
                        "workers",
                        "order",
                        "and listeners, as in kafka.watchdog.listeners.<listener id>.mode")
                .doesNotContain("Did you mean");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "kafka.watchdog.mode",
                "kafka.watchdog.warnAt",
                "kafka.watchdog.warn_at",
                "kafka.watchdog.listeners.kafka-watchdog.mode",
                "kafka.watchdog.listeners[a.b].mode",
                "management.health.kafkawatchdog.enabled",
                "management.endpoint.kafkawatchdog.enabled",
                "management.endpoint.kafkawatchdog.access",
                "management.metrics.enable.kafka.watchdog.window",
                "logging.level.io.github.kafkawatchdog",
                "redis.watchdog.enabled",
                "watchdog.http.enabled"
            })
    void aPropertyThatIsRightOrSomeoneElsesDrawsNoWarning(String name) {
        assertThat(warnings(Map.of(name, "x"), Map.of())).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "KAFKA_WATCHDOG_MODE",
                "KAFKA_WATCHDOG_WARN_AT",
                "KAFKA_WATCHDOG_WARNAT",
                "KAFKA_WATCHDOG_LISTENERS_ORDER_EVENTS_WARN_AT",
                "kafka.watchdog.mode",
                "MANAGEMENT_HEALTH_KAFKAWATCHDOG_ENABLED",
                "WATCHDOG_USEC"
            })
    void norDoesSuchAnEnvironmentVariable(String name) {
        assertThat(warnings(Map.of(), Map.of(name, "x"))).isEmpty();
    }

    @Test
    void norOneThatAnotherSourceOverridesOrThatAPlaceholderPassesOn() {
        assertThat(warnings(Map.of("kafka.watchdog.mode", "protect"), Map.of("KAFKA_WATCHDOG_MODE", "observe")))
                .isEmpty();
        assertThat(warnings(Map.of("kafka.watchdog.mode", "${WATCHDOG_MODE}"), Map.of("WATCHDOG_MODE", "observe")))
                .isEmpty();
    }

    @Test
    void theWarningIsLoggedAtStartUpEvenIfItsValueCannotBeResolved() {
        new ApplicationContextRunner()
                .withConfiguration(AutoConfigurationsByName.watchdog())
                .withPropertyValues("spring.kafka.watchdog.window=${unset}", "kafka.watchdog.window=1m")
                .run(context -> assertThat(Logs.containing("spring.kafka.watchdog.window"))
                        .containsExactly("WARN spring.kafka.watchdog.window: Kafka Watchdog does not read this key,"
                                + " so it has no effect. Write kafka.watchdog.window instead."));
    }

    private static Map<String, String> warnings(Map<String, String> properties, Map<String, Object> variables) {
        MockEnvironment environment = new MockEnvironment();
        properties.forEach(environment::setProperty);
        environment
                .getPropertySources()
                .addFirst(new SystemEnvironmentPropertySource(
                        StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME, variables));
        ConfigurationPropertySources.attach(environment);
        return StrayKeys.in(environment);
    }
}
