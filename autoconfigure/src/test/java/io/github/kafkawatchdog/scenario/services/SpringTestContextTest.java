package io.github.kafkawatchdog.scenario.services;

import static org.assertj.core.api.Assertions.assertThat;

import io.github.kafkawatchdog.KafkaWatchdog;
import io.github.kafkawatchdog.testkit.Wait;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Isolated;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.boot.test.autoconfigure.json.JsonTest;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.context.ApplicationContext;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.test.context.EmbeddedKafka;
import org.springframework.test.annotation.DirtiesContext;
import org.springframework.test.context.ContextConfiguration;

/** Spring's own test support. Alone, since it resets logging and sets system properties for the whole JVM. */
@Isolated
class SpringTestContextTest {

    private static final String SERVERS = "spring.kafka.bootstrap-servers";

    @EnableAutoConfiguration
    static class Shop {

        final CompletableFuture<String> received = new CompletableFuture<>();

        @KafkaListener(id = "embedded", topics = "embedded")
        void receive(String value) {
            received.complete(value);
        }
    }

    @AfterAll
    static void forgetTheEmbeddedBroker() {
        System.clearProperty(SERVERS);
    }

    @Nested
    @DirtiesContext
    @EmbeddedKafka(topics = "embedded", brokerProperties = "offsets.topic.num.partitions=1")
    @SpringBootTest(
            classes = Shop.class,
            properties = {
                "spring.kafka.consumer.auto-offset-reset=earliest",
                "spring.main.web-application-type=none",
                "spring.main.banner-mode=off"
            })
    class WithEmbeddedKafka {

        @Test
        void theListenerReceivesAndIsWatched(
                @Autowired KafkaTemplate<String, String> template,
                @Autowired Shop shop,
                @Autowired KafkaWatchdog watchdog) {
            template.send("embedded", "hello");

            assertThat(Wait.result(shop.received)).isEqualTo("hello");
            assertThat(watchdog.consumers())
                    .extracting(it -> it.id().listener())
                    .containsExactly("embedded");
        }
    }

    @Nested
    @DirtiesContext
    @JsonTest(properties = "spring.main.banner-mode=off")
    @ContextConfiguration(classes = Shop.class)
    class InASlice {

        @Test
        void theWatchdogStaysOut(@Autowired ApplicationContext context) {
            assertThat(context.getBeanNamesForType(KafkaWatchdog.class)).isEmpty();
        }
    }
}
