package io.github.kafkawatchdog.autoconfigure;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.kafkawatchdog.testkit.Logs;
import org.apache.kafka.clients.consumer.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VersionsTest {

    @ParameterizedTest
    @CsvSource({
        "3.4.13, 3.9.2, 'Spring Boot 3.5 to 4.x, and this application has 3.4.13. Upgrade Spring Boot'",
        "2.7.18, 3.9.2, 'has 2.7.18'",
        "3.5.0, 3.8.1, 'kafka-clients 3.9 to 4.x, and this application has 3.8.1. Upgrade kafka-clients'",
        "4.0.0, 7.8.2-ccs, 'has 7.8.2-ccs'"
    })
    void anOldOneIsRefused(String boot, String client, String message) {
        assertThatThrownBy(() -> Versions.check(boot, client))
                .isInstanceOf(InvalidSettingException.class)
                .hasMessageContainingAll(message, "kafka.watchdog.enabled=false");
    }

    @ParameterizedTest
    @CsvSource({
        "3.5.0, 3.9.0",
        "4.0.0-RC1, 3.10.0",
        "4.2.0, 7.9.0-ce",
        "4.2.0, 4.1.0.redhat-00003",
        ",",
        "4.2.0, unknown"
    })
    void aSupportedOrUnreadableOnePasses(String boot, String client) {
        assertThatNoException().isThrownBy(() -> Versions.check(boot, client));
    }

    @Test
    void aLaterMajorVersionGetsAWarning() {
        Versions.check("5.7.1", "8.7.1-ccs");

        assertThat(Logs.containing("has 5.7.1")).singleElement().asString().startsWith("WARN");
        assertThat(Logs.containing("has 8.7.1")).isEmpty();
    }

    @Test
    void theClientsVersionIsThatOfItsJar() {
        String jar = Consumer.class
                .getProtectionDomain()
                .getCodeSource()
                .getLocation()
                .getPath();

        assertThat(jar).endsWith("kafka-clients-" + Versions.clientVersion() + ".jar");
    }
}
